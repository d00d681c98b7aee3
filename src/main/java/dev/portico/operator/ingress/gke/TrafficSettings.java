package dev.portico.operator.ingress.gke;

import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.gke.BackendConfigSpec;
import dev.portico.api.gke.BackendConfigSpec.Headers;
import dev.portico.api.gke.BackendConfigSpec.SessionAffinity;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.RouteFilters;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A BackendConfig's timeouts, affinity and headers. */
final class TrafficSettings {
  private static final Map<String, Optional<AffinityType>> AFFINITIES =
      Map.of(
          "NONE", Optional.empty(),
          "CLIENT_IP", Optional.of(AffinityType.CLIENT_IP),
          "GENERATED_COOKIE", Optional.of(AffinityType.COOKIE));
  private static final int MAX_COOKIE_SECONDS = 14 * 24 * 3600;
  private static final Pattern RESERVED_BY_GOOGLE =
      Pattern.compile("(?i)x-user-ip|cdn-loop|x-(google|goog-|gfe|amz-).*");

  private final ProblemCollector collector;

  TrafficSettings(ProblemCollector collector) {
    this.collector = collector;
  }

  Traffic of(BackendConfigSpec config, ObjectField spec) {
    return new Traffic(
        timeout(config.timeoutSec(), spec.child("timeoutSec")).orElse(null),
        Optional.ofNullable(config.connectionDraining())
            .flatMap(
                draining ->
                    collector.within(
                        spec.child("connectionDraining.drainingTimeoutSec"),
                        draining.drainingTimeoutSec(),
                        0,
                        3600))
            .orElse(null),
        Optional.ofNullable(config.sessionAffinity())
            .flatMap(affinity -> affinity(affinity, spec.child("sessionAffinity")))
            .orElse(null),
        headers(config.customRequestHeaders(), spec.child("customRequestHeaders.headers")),
        headers(config.customResponseHeaders(), spec.child("customResponseHeaders.headers")));
  }

  private Optional<Integer> timeout(@Nullable Long seconds, ObjectField field) {
    Optional<Integer> timeout = collector.within(field, seconds, 1, Integer.MAX_VALUE);
    int max = (int) RouteFilters.MAX_TIMEOUT.toSeconds();
    if (collector.kind() == LoadBalancerKind.HAPROXY && timeout.orElse(0) > max) {
      collector.noEffect(field, "HAProxy waits for at most " + max + " seconds", "Lower it");
      return Optional.of(max);
    }
    return timeout;
  }

  private Optional<Affinity> affinity(SessionAffinity given, ObjectField field) {
    Optional<AffinityType> type =
        collector
            .oneOf(field.child("affinityType"), given.affinityType(), AFFINITIES)
            .flatMap(known -> known);
    ObjectField ttlField = field.child("affinityCookieTtlSec");
    int ttl =
        collector.within(ttlField, given.affinityCookieTtlSec(), 0, MAX_COOKIE_SECONDS).orElse(0);
    boolean cookie = type.equals(Optional.of(AffinityType.COOKIE));
    if (ttl > 0 && !cookie) {
      collector.noEffect(
          ttlField, "there is no cookie", "Set affinityType: GENERATED_COOKIE, or remove it");
    }
    if (type.isPresent() && collector.usesInstanceGroups()) {
      collector.noEffect(
          field,
          "with instance groups it keeps a client with a node, not with a pod",
          "Use a class with network endpoint groups");
    }
    return type.map(known -> new Affinity(known, cookie ? ttl : 0));
  }

  private List<Header> headers(@Nullable Headers given, ObjectField list) {
    if (given == null || given.headers().isEmpty()) {
      return List.of();
    }
    if (collector.kind() == LoadBalancerKind.REGIONAL) {
      collector.unsupported(list, "Set the headers in the application");
      return List.of();
    }
    boolean cloud = collector.kind().isCloud();
    int max = cloud ? CustomHeader.MAX_CLOUD_LENGTH : CustomHeader.MAX_HAPROXY_LENGTH;
    int used = 0;
    Map<String, Header> byName = new LinkedHashMap<>();
    for (int i = 0; i < given.headers().size(); i++) {
      ObjectField field = list.item(i);
      String[] halves = given.headers().get(i).split(":", 2);
      Header header = new Header(halves[0].strip(), halves.length == 2 ? halves[1].strip() : "");
      // A value may be a shared secret, so no message quotes one.
      Optional<CustomHeader> parsed =
          (halves.length == 2
                  ? parse(header, byName.keySet())
                  : new Parsed.Invalid<CustomHeader>("has no colon"))
              .orReport(
                  fault ->
                      collector.invalid(
                          field,
                          "it " + fault + ", so it is not set",
                          "Correct or remove it; the form is Name:value"));
      if (parsed.isEmpty()) {
        continue;
      }
      used +=
          cloud ? header.name().length() + header.value().length() : parsed.get().expandedLength();
      if (used > max || byName.size() == CustomHeader.MAX_COUNT) {
        collector.invalid(
            field,
            "there is room for "
                + CustomHeader.MAX_COUNT
                + " headers of "
                + max
                + " characters together, so this one and those after it are not set",
            "Set some of them in the application");
        break;
      }
      reportEmptyVariables(parsed.get(), field);
      byName.put(header.name().toLowerCase(Locale.ROOT), header);
    }
    return List.copyOf(byName.values());
  }

  private Parsed<CustomHeader> parse(Header header, Set<String> earlier) {
    if (earlier.contains(header.name().toLowerCase(Locale.ROOT))) {
      return new Parsed.Invalid<>("repeats the name of an earlier header");
    }
    return collector.kind().isCloud() && RESERVED_BY_GOOGLE.matcher(header.name()).matches()
        ? new Parsed.Invalid<>("has a name that Google Cloud reserves")
        : CustomHeader.parse(header.name(), header.value());
  }

  private void reportEmptyVariables(CustomHeader header, ObjectField field) {
    List<String> known =
        List.of(
            "client_encrypted",
            "client_ip_address",
            "client_port",
            "client_protocol",
            "tls_sni_hostname",
            "tls_version");
    List<String> unknown =
        header.variables().stream().filter(name -> !known.contains(name)).distinct().toList();
    if (collector.kind() == LoadBalancerKind.HAPROXY && !unknown.isEmpty()) {
      collector.noEffect(
          field,
          "HAProxy leaves " + String.join(", ", unknown) + " empty",
          "Use only " + String.join(", ", known));
    }
  }
}
