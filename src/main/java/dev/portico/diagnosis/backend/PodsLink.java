package dev.portico.diagnosis.backend;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ObjectKey;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.gke.Probes;
import dev.portico.manifest.Spelling;
import dev.portico.report.Link;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The pods that a Service selects, or why there are none. */
final class PodsLink {
  private static final String NAME = PodHealth.LINK;

  private final Viewpoint view;
  private final Service service;
  private final ObjectKey key;
  private final Map<String, String> selector;

  PodsLink(Viewpoint view, Service service) {
    this.view = view;
    this.service = service;
    this.key = ObjectKey.of(service);
    this.selector = service.getSpec().getSelector();
  }

  /** For a Service that has a selector. */
  Link of(List<ServicePort> ports) {
    Seen<Pod> seen = view.lookup().list(Pod.class, key.namespace(), selector);
    if (seen.isDenied()) {
      return seen.unknown(NAME);
    }
    List<Pod> pods = seen.items().stream().filter(Probes::isLive).toList();
    if (pods.isEmpty()) {
      return none();
    }
    List<Link> portFaults =
        ports.stream().flatMap(port -> targetPort(port, pods).stream()).toList();
    Link health = view.live() ? health(pods) : Link.ok(NAME, Words.join(names(pods)));
    return Stream.concat(portFaults.stream(), Stream.of(health))
        .filter(Link::breaks)
        .findFirst()
        .or(() -> portFaults.stream().findFirst())
        .orElse(health);
  }

  private Link health(List<Pod> pods) {
    List<Link> faults =
        pods.stream()
            .flatMap(pod -> PodHealth.fault(pod, view.now()).stream())
            .sorted(Comparator.comparing(fault -> "PodNotReady".equals(fault.reason())))
            .toList();
    String ready = (pods.size() - faults.size()) + " of " + pods.size() + " ready";
    if (faults.isEmpty()) {
      return Link.ok(NAME, ready + ": " + Words.join(names(pods)));
    }
    Link first =
        faults
            .get(0)
            .with(Words.few(faults.stream().skip(1).map(Link::summary).toList()))
            .with(List.of(ready));
    boolean reachable =
        faults.size() < pods.size()
            || Boolean.TRUE.equals(service.getSpec().getPublishNotReadyAddresses());
    return reachable ? first.asWarning() : first;
  }

  private Optional<Link> targetPort(ServicePort port, List<Pod> pods) {
    IntOrString target = requireNonNullElse(port.getTargetPort(), new IntOrString(port.getPort()));
    List<ContainerPort> declared =
        pods.stream()
            .flatMap(pod -> Probes.containers(pod).stream())
            .flatMap(container -> container.getPorts().stream())
            .toList();
    boolean named = target.getIntVal() == null;
    if (declared.stream()
            .anyMatch(
                each -> target.getValue().equals(named ? each.getName() : each.getContainerPort()))
        || (!named && declared.isEmpty())) {
      return Optional.empty();
    }
    String fault =
        "Service "
            + key
            + " sends to targetPort "
            + target.getValue()
            + ", which its pods do not declare";
    String remedy =
        declared.isEmpty()
            ? "Use the port's number, or name the port in the container."
            : "Use one of "
                + Words.join(declared.stream().map(PodsLink::describe).distinct().toList())
                + ".";
    // A container may listen on a number that it does not declare.
    return Optional.of(
        named
            ? Link.broken(NAME, "TargetPortNotFound", fault + ".", remedy)
            : Link.broken(NAME, "TargetPortNotDeclared", fault + " and may not listen on.", remedy)
                .asWarning());
  }

  private Link none() {
    for (Deployment deployment : view.lookup().list(Deployment.class, key.namespace()).items()) {
      if (view.live()
          && deployment
              .getSpec()
              .getTemplate()
              .getMetadata()
              .getLabels()
              .entrySet()
              .containsAll(selector.entrySet())) {
        return without(deployment);
      }
    }
    List<Pod> others = view.lookup().list(Pod.class, key.namespace()).items();
    if (!view.live() && others.isEmpty()) {
      return Link.unknown(NAME, "The input has no workload in namespace " + key.namespace() + ".");
    }
    List<String> near =
        others.stream()
            .filter(Probes::isLive)
            .filter(pod -> selector.entrySet().stream().anyMatch(wanted -> isNear(wanted, pod)))
            .map(
                pod ->
                    pod.getMetadata().getName()
                        + " has "
                        + Words.selector(pod.getMetadata().getLabels()))
            .toList();
    return Link.broken(
            NAME,
            "NoMatchingPod",
            "Service " + key + " selects " + Words.selector(selector) + ", which no pod has.",
            "Correct the selector or the pods' labels, or deploy the workload.")
        .with(Words.few(near));
  }

  private static boolean isNear(Map.Entry<String, String> wanted, Pod pod) {
    return Spelling.nearest(wanted.getValue(), pod.getMetadata().getLabels().values()).isPresent();
  }

  private static Link without(Deployment deployment) {
    String subject = "Deployment " + ObjectKey.of(deployment);
    if (requireNonNullElse(deployment.getSpec().getReplicas(), 1) == 0) {
      return Link.broken(
          NAME,
          "ScaledToZero",
          subject + " is scaled to zero.",
          "Run " + Words.kubectl("scale --replicas=1 deployment", deployment) + ".");
    }
    return Stream.ofNullable(deployment.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(each -> "ReplicaFailure".equals(each.getType()) && "True".equals(each.getStatus()))
        .findFirst()
        .map(
            refusal ->
                Link.broken(
                    NAME,
                    "PodRefused",
                    "The cluster refuses the pods of "
                        + subject
                        + ": "
                        + Words.clause(refusal.getMessage())
                        + ".",
                    "Change the pod's template, or the quota or policy that refuses it."))
        .orElseGet(
            () ->
                Link.broken(
                    NAME,
                    "PodNotReady",
                    subject + " has made no pod yet.",
                    "If it lasts, read " + Words.kubectl("describe deployment", deployment) + "."));
  }

  private static String describe(ContainerPort port) {
    return port.getContainerPort() + (port.getName() == null ? "" : " (" + port.getName() + ")");
  }

  private static List<String> names(List<Pod> pods) {
    return pods.stream().map(pod -> pod.getMetadata().getName()).toList();
  }
}
