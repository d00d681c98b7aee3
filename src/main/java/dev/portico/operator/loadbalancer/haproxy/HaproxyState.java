package dev.portico.operator.loadbalancer.haproxy;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Exposure;
import dev.portico.api.ExternalNameFault;
import dev.portico.api.FirstReleaseForm;
import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.PendingReason;
import dev.portico.api.core.Pods;
import dev.portico.net.HostAddresses;
import dev.portico.operator.loadbalancer.LoadBalancerProvider.Observation;
import dev.portico.pool.ActivePools;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Computes a load balancer's status from a snapshot of its objects and pods. */
record HaproxyState(
    HaproxyObjects objects,
    Optional<Deployment> deployment,
    Optional<Service> service,
    ActivePools pools,
    List<Pod> pods,
    List<Node> publishedNodes,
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
    List<String> addresses = addresses(ready, before.addresses());

    // The revision may decrease, as it must after a restore of etcd.
    long served = said.stream().mapToLong(HaproxyReport::revision).min().orElse(0);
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
            ExternalNameFault.bounded(
                said.stream().flatMap(report -> report.externalNameFaults().entrySet().stream())),
            null,
            List.of(),
            FirstReleaseForm.formatOf(before, podReports())),
        Stream.of(
                refusal().stream(),
                live().flatMap(pod -> problem(pod).stream()),
                service.flatMap(DeletedWorkloads::problem).stream())
            .flatMap(each -> each)
            .toList(),
        unavailable(ready, addresses));
  }

  /** Of every pod that may still serve, stopping ones included. */
  private List<Optional<HaproxyReport>> podReports() {
    return pods.stream()
        .filter(pod -> !Pods.isFinished(pod))
        .map(pod -> Optional.ofNullable(reports.get(name(pod))))
        .toList();
  }

  private Stream<Pod> live() {
    return pods.stream()
        .filter(pod -> !pod.isMarkedForDeletion() && pod.getStatus() != null)
        .sorted(Comparator.comparing(HaproxyState::name));
  }

  private Optional<PendingReason> unavailable(List<Pod> ready, List<String> addresses) {
    if (ready.isEmpty()) {
      return Optional.of(
          new PendingReason("NoReadyPod", "Deployment " + objects.key() + " has no ready pod."));
    }
    if (addresses.isEmpty()
        && objects.settings().exposure().type() != Exposure.Type.LOAD_BALANCER) {
      return Optional.of(
          new PendingReason(
              "AddressPending",
              "No ready pod of Deployment "
                  + objects.key()
                  + " is on a node with the IP families that it needs. Give the nodes and pods"
                  + " such addresses, or change spec.haproxy.exposure.ipFamilyPolicy in the"
                  + " LoadBalancerClass."));
    }
    if (addresses.isEmpty()) {
      return Optional.of(
          new PendingReason(
              "AddressPending",
              "Service "
                  + objects.key()
                  + " has no address yet. If nothing in this cluster gives out addresses, create"
                  + " an AddressPool with serveClassless, or set spec.haproxy.exposure.type or"
                  + " publishedAddresses in the LoadBalancerClass."));
    }
    return service.flatMap(found -> PoolAnnouncement.awaited(found, addresses, pools));
  }

  private List<String> addresses(List<Pod> ready, List<String> before) {
    if (!objects.settings().publishedAddresses().isEmpty()) {
      return objects.settings().publishedAddresses().stream()
          .filter(HostAddresses::isValid)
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
            : new NodePortAddresses(objects.settings(), service, before, publishedNodes)
                .of(ready, nodesReplacingAPod()).stream();
    // IPv4 comes first, for those who read only one.
    return found
        .filter(Objects::nonNull)
        .distinct()
        .sorted(
            Comparator.comparing((String each) -> each.contains(":")).thenComparing(each -> each))
        .toList();
  }

  private Set<String> nodesReplacingAPod() {
    return pods.stream()
        .filter(pod -> pod.isMarkedForDeletion() || isStarting(pod))
        .flatMap(pod -> HostPortGate.nodeOf(pod).stream())
        .collect(Collectors.toSet());
  }

  private boolean isStarting(Pod pod) {
    return pod.getStatus() != null
        && !Pods.isReady(pod.getStatus())
        && !Pods.isFinished(pod)
        && problem(pod).isEmpty()
        && pod.getStatus().getContainerStatuses().stream()
            .allMatch(container -> container.getRestartCount() == 0);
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
                    new ObjectField("Deployment", objects.key(), "spec.template"),
                    "the cluster refuses its pods: " + Phrases.clause(condition.getMessage()),
                    "Change spec.haproxy of the LoadBalancerClass, or the namespace's quota or"
                        + " policy"));
  }

  private Optional<Problem> problem(Pod pod) {
    ObjectField field = ObjectField.of(pod, "");
    Optional<Problem> unschedulable =
        Pods.unschedulable(pod.getStatus())
            .filter(condition -> !"SchedulingGated".equals(condition.getReason()))
            .map(
                condition ->
                    Reason.POD_UNSCHEDULABLE.at(
                        field,
                        Phrases.clause(condition.getMessage()),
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
                            + Phrases.clause(error),
                        "Read the pod's log"));
    return unschedulable.or(() -> failing).or(() -> rejected);
  }

  private static String name(Pod pod) {
    return pod.getMetadata().getName();
  }
}
