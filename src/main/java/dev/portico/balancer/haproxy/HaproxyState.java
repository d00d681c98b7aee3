package dev.portico.balancer.haproxy;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Exposure;
import dev.portico.api.Field;
import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.Problem;
import dev.portico.api.Prose;
import dev.portico.api.Reason;
import dev.portico.api.Waiting;
import dev.portico.api.core.Pods;
import dev.portico.balancer.Provider.Observation;
import dev.portico.routing.Addresses;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A snapshot of one load balancer's parts, and what it means. */
record HaproxyState(
    HaproxyObjects objects,
    Optional<Deployment> deployment,
    Optional<Service> service,
    List<Pod> pods,
    Map<String, HaproxyReport> reports) {

  Observation observation(LoadBalancerStatus before) {
    List<Pod> ready = live().filter(pod -> Pods.isReady(pod.getStatus())).toList();
    List<HaproxyReport> said =
        ready.stream()
            .map(
                pod ->
                    reports.getOrDefault(
                        name(pod), new HaproxyReport(0, List.of(), Map.of(), null)))
            .toList();
    List<String> addresses = addresses(ready);

    // A pod is ready only after it has read every table, so a newcomer takes nothing back.
    long served =
        Math.max(
            before.servedRevision(),
            said.stream().mapToLong(HaproxyReport::revision).min().orElse(0));
    List<String> pending =
        said.stream()
            .flatMap(report -> report.pendingKeyPairs().stream())
            .distinct()
            .sorted()
            .limit(HaproxyReport.MAX_KEY_PAIRS)
            .toList();
    Map<String, String> refused =
        said.stream()
            .flatMap(report -> report.refusedKeyPairs().entrySet().stream())
            .limit(HaproxyReport.MAX_KEY_PAIRS)
            .collect(
                Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, second) -> first));
    return new Observation(
        new LoadBalancerStatus(
            addresses,
            port(HaproxyObjects.HTTP, objects.httpPort()),
            port(HaproxyObjects.HTTPS, objects.httpsPort()),
            served,
            pending,
            refused,
            null,
            List.of()),
        Stream.concat(refusal().stream(), live().flatMap(pod -> problem(pod).stream())).toList(),
        unavailable(ready, addresses));
  }

  private Stream<Pod> live() {
    return pods.stream()
        .filter(pod -> !pod.isMarkedForDeletion() && pod.getStatus() != null)
        .sorted(Comparator.comparing(HaproxyState::name));
  }

  private Optional<Waiting> unavailable(List<Pod> ready, List<String> addresses) {
    if (ready.isEmpty()) {
      return Optional.of(
          new Waiting("NoReadyPod", "Deployment " + objects.key() + " has no ready pod."));
    }
    if (addresses.isEmpty()) {
      return Optional.of(
          new Waiting(
              "AddressPending",
              "Service "
                  + objects.key()
                  + " has no address yet. If nothing in this cluster gives out addresses, create"
                  + " an AddressPool with serveClassless, or set spec.haproxy.exposure.type or"
                  + " publishedAddresses in the LoadBalancerClass."));
    }
    return Optional.empty();
  }

  private List<String> addresses(List<Pod> ready) {
    if (!objects.settings().publishedAddresses().isEmpty()) {
      return objects.settings().publishedAddresses().stream()
          .filter(Addresses::isValid)
          .distinct()
          .toList();
    }
    Stream<String> found =
        objects.settings().exposure().type() == Exposure.Type.LOAD_BALANCER
            ? service.map(Service::getStatus).map(ServiceStatus::getLoadBalancer).stream()
                .flatMap(status -> status.getIngress().stream())
                .map(
                    entry ->
                        requireNonNullElse(entry.getIp(), "").isEmpty()
                            ? entry.getHostname()
                            : entry.getIp())
            : ready.stream().map(pod -> pod.getStatus().getHostIP());
    return found.filter(Objects::nonNull).distinct().sorted().toList();
  }

  private @Nullable Integer port(String name, int configured) {
    if (objects.settings().exposure().type() != Exposure.Type.NODE_PORT) {
      return configured;
    }
    return service.stream()
        .flatMap(found -> found.getSpec().getPorts().stream())
        .filter(port -> name.equals(port.getName()))
        .flatMap(port -> Stream.ofNullable(port.getNodePort()))
        .findFirst()
        .orElse(null);
  }

  private Optional<Problem> refusal() {
    return deployment.map(Deployment::getStatus).stream()
        .flatMap(status -> status.getConditions().stream())
        .filter(
            condition ->
                condition.getType().equals("ReplicaFailure")
                    && condition.getStatus().equals("True"))
        .findFirst()
        .map(
            condition ->
                Reason.POD_REFUSED.at(
                    new Field("Deployment", objects.key(), "spec.template"),
                    "the cluster refuses its pods: " + Prose.clause(condition.getMessage()),
                    "Change spec.haproxy of the LoadBalancerClass, or the namespace's quota or"
                        + " policy"));
  }

  private Optional<Problem> problem(Pod pod) {
    Field field = Field.of(pod, "");
    Optional<Problem> unschedulable =
        Pods.unschedulable(pod.getStatus())
            .map(
                condition ->
                    Reason.POD_UNSCHEDULABLE.at(
                        field,
                        Prose.clause(condition.getMessage()),
                        "Add nodes, or change replicas, resources or placement in spec.haproxy of"
                            + " the LoadBalancerClass"));
    Optional<Problem> failing =
        pod.getStatus().getContainerStatuses().stream()
            .flatMap(
                container ->
                    Optional.ofNullable(container.getState())
                        .map(ContainerState::getWaiting)
                        .map(ContainerStateWaiting::getReason)
                        .stream())
            .filter(reason -> !Pods.isStarting(reason))
            .findFirst()
            .map(
                reason ->
                    Pods.isPullFailure(reason)
                        ? Reason.POD_FAILING.at(
                            field,
                            "its image cannot be pulled",
                            "Check the operator's --image, and spec.haproxy.imagePullSecrets of the"
                                + " LoadBalancerClass")
                        : Reason.POD_FAILING.at(
                            field,
                            "its container is in " + reason,
                            "Read the pod's log and Events"));
    Optional<Problem> rejected =
        Optional.ofNullable(reports.get(name(pod)))
            .map(HaproxyReport::error)
            .map(
                error ->
                    Reason.CONFIGURATION_REJECTED.at(
                        field,
                        "HAProxy rejected the newest configuration and serves the last good one: "
                            + Prose.clause(error),
                        "Read the pod's log"));
    return unschedulable.or(() -> failing).or(() -> rejected);
  }

  private static String name(Pod pod) {
    return pod.getMetadata().getName();
  }
}
