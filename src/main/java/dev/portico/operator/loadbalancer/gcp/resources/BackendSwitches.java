package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.operator.ingress.gke.NegOwners;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Moves requests from one backend service, or one set of groups, to the next without losing any.
 */
final class BackendSwitches {
  private final CloudPlanBuilder builder;
  private final PropagationDelays delays;
  private final Optional<ObservedObject> map;
  private final Map<String, List<String>> foreign = new HashMap<>();

  /** New backend services that the URL map must have, for the cloud to check their health. */
  final SortedSet<String> warming = new TreeSet<>();

  BackendSwitches(CloudPlanBuilder builder) {
    this.builder = builder;
    delays = new PropagationDelays(builder);
    map = builder.urlMap();
  }

  /** Whether a path stays with its old backend service while the cloud checks the new one. */
  boolean awaitsHealthChecks(ObservedObject old, String successor) {
    ObservedObject next = builder.snapshot.find(successor).orElse(null);
    if (next == null || !canServe(old) || addsProtection(old.spec(), next.spec())) {
      return false;
    }
    int laterProbes =
        builder
            .snapshot
            .find(next.spec().at("/healthChecks/0/healthCheckRef/name").asText())
            .map(ObservedObject::spec)
            .map(
                check ->
                    (check.path("healthyThreshold").asInt(1) - 1)
                        * check.path("checkIntervalSec").asInt())
            .orElse(0);
    boolean attached =
        map.filter(each -> each.isApplied() && each.uses().contains(successor)).isPresent();
    if (delays.isOver("check:" + successor, attached, laterProbes)) {
      return false;
    }
    warming.add(successor);
    return true;
  }

  /** The wanted groups, and those that they replace until the cloud has checked the new ones. */
  List<String> withOutgoing(String backendService, ObjectKey owner, int port, List<String> wanted) {
    ObservedObject service = builder.snapshot.find(backendService).orElse(null);
    // A group that the cloud lacks may be the very reason for a failure.
    if (service == null || service.failure().isPresent()) {
      return wanted;
    }
    List<String> present = service.spec().path("backend").findValuesAsText("external");
    boolean begun = service.isApplied() && present.containsAll(wanted);
    List<String> outgoing =
        present.stream()
            .filter(link -> !wanted.contains(link))
            .filter(link -> NegOwners.isOfService(link, owner, port, builder.snapshot.cluster()))
            .toList();
    return outgoing.isEmpty()
            || (!wanted.isEmpty() && delays.isOver("groups:" + backendService, begun, 0))
        ? wanted
        : Stream.concat(wanted.stream(), outgoing.stream()).distinct().sorted().toList();
  }

  /** Whether it has an endpoint group that nothing ties to the namespace that it serves. */
  boolean hasForeignGroups(ObservedObject service) {
    return !foreign
        .computeIfAbsent(
            service.name(),
            name ->
                service.spec().path("backend").findValuesAsText("external").stream()
                    .filter(link -> link.contains("/networkEndpointGroups/"))
                    .filter(
                        link -> !isOfNamespace(link, service.annotation(StateAnnotations.SERVES)))
                    .toList())
        .isEmpty();
  }

  private boolean isOfNamespace(String link, String namespace) {
    ClusterView cluster = builder.snapshot.cluster();
    return NegOwners.isRecordedIn(link, namespace, cluster)
        || builder.snapshot.tables().stream()
            .filter(table -> table.getMetadata().getNamespace().equals(namespace))
            .flatMap(table -> table.getSpec().backends().stream())
            .anyMatch(
                backend ->
                    NegOwners.isOfService(
                        link,
                        new ObjectKey(namespace, backend.service()),
                        backend.port(),
                        cluster));
  }

  /** Keeps the backend services that proxies may still be using. Call it once all are wanted. */
  void keepOutgoing() {
    List<ObservedObject> services = builder.snapshot.all(CloudKind.BACKEND_SERVICE).toList();
    // One that fails may be waiting for their quota.
    if (map.isEmpty()
        || services.stream().anyMatch(each -> !each.isCreated() && each.failure().isPresent())) {
      return;
    }
    Set<String> used = map.get().uses();
    for (ObservedObject old : services) {
      if (!builder.wanted.containsKey(old.name())
          && !used.contains(old.name())
          && old.isCreated()
          && !delays.isOver(
              "drain:" + old.name(),
              true,
              old.spec().path("connectionDrainingTimeoutSec").asInt())) {
        builder.want(old.asDesired().deferredIf(true));
        builder.tableSpecific.add(old.name());
      }
    }
  }

  /** For {@link StateAnnotations#DELAYS}. Call it last. */
  String annotation() {
    return delays.annotation();
  }

  private boolean canServe(ObservedObject service) {
    return !service.spec().path("backend").isEmpty()
        && builder
            .snapshot
            .cluster()
            .service(
                new ObjectKey(
                    service.annotation(StateAnnotations.SERVES),
                    service.annotation(StateAnnotations.SERVICE)))
            .isPresent();
  }

  private static boolean addsProtection(JsonNode old, JsonNode next) {
    return Stream.of("iap", "securityPolicyRef")
        .anyMatch(field -> next.has(field) && !next.path(field).equals(old.path(field)));
  }
}
