package dev.portico.dataplane.haproxy;

import dev.portico.api.Backend;
import dev.portico.api.Backend.Protocol;
import dev.portico.api.BackendSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Match;
import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.api.RouteTableSpec.Rule;
import dev.portico.api.RouteTableSpec.Source;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.api.RouteTableStatus;
import dev.portico.routing.Member;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Builds a RouteTable that holds all of its hosts. */
final class Table {
  static final String LOAD_BALANCER = "edge";

  final ObjectKey key;
  private final List<Rule> rules = new ArrayList<>();
  private final List<Tls> certificates = new ArrayList<>();
  private PlainHttp plainHttp = PlainHttp.SERVE;
  private List<String> sourceRanges = List.of();
  private Integer responseTimeout;
  private Integer tunnelTimeout;
  private String rewrite;
  private Integer redirectCode;
  private final List<BackendSettings> backends = new ArrayList<>();

  Table(ObjectKey key) {
    this.key = key;
  }

  /** As namespace/name. */
  static Table named(String key) {
    return new Table(ObjectKey.parse(key));
  }

  static Backend service(String name, Protocol protocol) {
    return new Backend(name, 80, "", protocol, null);
  }

  Table prefix(String host, String path, String service) {
    return route(host, Match.PREFIX, path, service(service, Protocol.HTTP));
  }

  Table route(String host, Match match, String path, Backend backend) {
    rules.add(new Rule(host, match, path, backend, null));
    return this;
  }

  Table tls(String secret, String... hosts) {
    certificates.add(new Tls(secret, List.of(hosts), false));
    return this;
  }

  Table plainHttp(PlainHttp value) {
    plainHttp = value;
    return this;
  }

  Table onlyFrom(String... ranges) {
    sourceRanges = List.of(ranges);
    return this;
  }

  Table timeouts(Integer responseMillis, Integer tunnelMillis) {
    responseTimeout = responseMillis;
    tunnelTimeout = tunnelMillis;
    return this;
  }

  Table rewrite(String prefix) {
    rewrite = prefix;
    return this;
  }

  Table redirectCode(int code) {
    redirectCode = code;
    return this;
  }

  Table settings(String service, BackendSettings.Traffic traffic, HealthCheck check) {
    backends.add(new BackendSettings(service, 80, traffic, check, null));
    return this;
  }

  RouteTable build() {
    RouteTable table = new RouteTable();
    table.setMetadata(
        new ObjectMetaBuilder().withNamespace(key.namespace()).withName(key.name()).build());
    table.setSpec(
        new RouteTableSpec(
            new Source("Ingress", "2026-01-01T00:00:00Z"),
            RouteTableSpec.Placement.shared(LOAD_BALANCER),
            rules,
            certificates,
            new Options(
                plainHttp, sourceRanges, responseTimeout, tunnelTimeout, rewrite, redirectCode),
            backends,
            null));
    List<String> hosts =
        Stream.concat(
                rules.stream().map(Rule::host),
                certificates.stream().flatMap(tls -> tls.hosts().stream()))
            .distinct()
            .toList();
    table.setStatus(
        new RouteTableStatus(
            List.of(new RouteTableStatus.Claim(LOAD_BALANCER, hosts)), List.of(), List.of()));
    return table;
  }

  Member member() {
    return Member.onHaproxy(build(), LOAD_BALANCER);
  }
}
