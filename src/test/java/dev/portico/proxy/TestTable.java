package dev.portico.proxy;

import dev.portico.api.Attachment;
import dev.portico.api.BackendSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Source;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.WeightedBackend;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.ArrayList;
import java.util.List;

/** Builds a RouteTable that holds all of its hosts. */
final class TestTable {
  static final String LOAD_BALANCER = "edge";

  final ObjectKey key;
  private final List<RouteRule> rules = new ArrayList<>();
  private final List<Tls> certificates = new ArrayList<>();
  private final List<String> unservedHosts = new ArrayList<>();
  private final List<String> closedHosts = new ArrayList<>();
  private final List<RouteFilter> filters = new ArrayList<>();
  private final List<RouteStream> streams = new ArrayList<>();
  private List<String> listeners = List.of();
  private PlainHttp plainHttp = PlainHttp.SERVE;
  private List<String> sourceRanges = List.of();
  private Integer responseTimeout;
  private Integer tunnelTimeout;
  private String rewrite;
  private Integer redirectCode;
  private final List<BackendSettings> backends = new ArrayList<>();

  TestTable(ObjectKey key) {
    this.key = key;
  }

  /** As namespace/name. */
  static TestTable named(String key) {
    return new TestTable(ObjectKey.parse(key));
  }

  static ServiceBackend service(String name, Protocol protocol) {
    return new ServiceBackend(name, 80, "", protocol, null);
  }

  TestTable prefix(String host, String path, String service) {
    return route(host, PathType.PREFIX, path, service(service, Protocol.HTTP));
  }

  TestTable route(String host, PathType match, String path, ServiceBackend backend) {
    return rule(
        new RouteRule(
            List.of(new RouteMatch(host, match, path)),
            null,
            List.of(new WeightedBackend(backend, 1)),
            null,
            null));
  }

  TestTable rule(RouteRule rule) {
    rules.add(rule);
    return this;
  }

  TestTable closed(String host, String path) {
    rules.add(
        RouteRule.unavailable(
            new RouteMatch(host, PathType.PREFIX, path),
            Reason.PROTECTION_NOT_ENFORCED.code(),
            null));
    return this;
  }

  /** Adds the rules, filters, streams and backends of a spec. "to: web" stands for one backend. */
  TestTable with(String yaml) {
    RouteTableSpec spec =
        new KubernetesSerialization()
            .unmarshal(
                yaml.replaceAll("\\bto: ([-a-z]+)", "backends: [{svc: $1}]")
                    .replaceAll(
                        "\\bsvc: ([-a-z]+)", "service: {service: $1, port: 80, protocol: HTTP}"),
                RouteTableSpec.class);
    rules.addAll(spec.rules());
    filters.addAll(spec.filters());
    streams.addAll(spec.streams());
    backends.addAll(spec.backends());
    return this;
  }

  TestTable on(String... names) {
    listeners = List.of(names);
    return this;
  }

  TestTable settings(BackendSettings settings) {
    backends.add(settings);
    return this;
  }

  TestTable unserved(String host) {
    unservedHosts.add(host);
    return this;
  }

  TestTable closingHost(String host) {
    closedHosts.add(host);
    return this;
  }

  TestTable tls(String secret, String... hosts) {
    certificates.add(new Tls(secret, List.of(hosts), false));
    return this;
  }

  TestTable plainHttp(PlainHttp value) {
    plainHttp = value;
    return this;
  }

  TestTable onlyFrom(String... ranges) {
    sourceRanges = List.of(ranges);
    return this;
  }

  TestTable timeouts(Integer responseMillis, Integer tunnelMillis) {
    responseTimeout = responseMillis;
    tunnelTimeout = tunnelMillis;
    return this;
  }

  TestTable rewrite(String prefix) {
    rewrite = prefix;
    return this;
  }

  TestTable redirectCode(int code) {
    redirectCode = code;
    return this;
  }

  TestTable settings(String service, BackendSettings.Traffic traffic, HealthCheck check) {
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
            List.of(new Attachment(LOAD_BALANCER, LOAD_BALANCER, null, null, listeners)),
            rules,
            filters(),
            streams,
            certificates,
            backends,
            null,
            unservedHosts,
            closedHosts));
    List<String> hosts =
        ParsedRouteTable.wantedHosts(table.getSpec()).stream().map(Host::name).toList();
    table.setStatus(
        new RouteTableStatus(
            List.of(new RouteTableStatus.Claim(LOAD_BALANCER, hosts)), List.of(), List.of()));
    return table;
  }

  ParsedRouteTable member() {
    return ParsedRouteTable.onHaproxy(build(), LOAD_BALANCER);
  }

  private List<RouteFilter> filters() {
    List<RouteFilter> all = new ArrayList<>(filters);
    if (!sourceRanges.isEmpty()) {
      all.add(RouteFilter.of(new RouteFilter.SourceRanges(sourceRanges)));
    }
    if (plainHttp != PlainHttp.SERVE) {
      all.add(
          RouteFilter.of(
              new RouteFilter.RequireHttps(plainHttp == PlainHttp.REDIRECT, redirectCode)));
    }
    if (responseTimeout != null || tunnelTimeout != null) {
      all.add(RouteFilter.of(new RouteFilter.Timeouts(responseTimeout, tunnelTimeout)));
    }
    if (rewrite != null) {
      all.add(RouteFilter.of(new RouteFilter.PathChange(rewrite, null)));
    }
    return all;
  }
}
