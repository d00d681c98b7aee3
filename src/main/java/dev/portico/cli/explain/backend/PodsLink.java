package dev.portico.cli.explain.backend;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.manifest.SpellingSuggestions;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.operator.ingress.gke.ReadinessProbes;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentCondition;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The pods that a Service selects, or why there are none. */
final class PodsLink {
  private static final String NAME = PodHealth.LINK;

  private final DiagnosisContext context;
  private final Service service;
  private final ObjectKey key;
  private final Map<String, String> selector;

  PodsLink(DiagnosisContext context, Service service) {
    this.context = context;
    this.service = service;
    this.key = ObjectKey.of(service);
    this.selector = service.getSpec().getSelector();
  }

  /** The Service must have a selector. */
  ChainLink of(List<ServicePort> ports) {
    ReadResult<Pod> result = context.lookup().list(Pod.class, key.namespace(), selector);
    if (result.isDenied()) {
      return result.unknown(NAME);
    }
    List<Pod> pods = result.items().stream().filter(ReadinessProbes::isLive).toList();
    if (pods.isEmpty()) {
      return noPods();
    }
    List<ChainLink> portFaults =
        ports.stream().flatMap(port -> targetPort(port, pods).stream()).toList();
    ChainLink health =
        context.live() ? health(pods) : ChainLink.ok(NAME, Wording.join(names(pods)));
    return Stream.concat(portFaults.stream(), Stream.of(health))
        .filter(ChainLink::breaks)
        .findFirst()
        .or(() -> portFaults.stream().findFirst())
        .orElse(health);
  }

  private ChainLink health(List<Pod> pods) {
    List<ChainLink> faults =
        pods.stream()
            .flatMap(pod -> PodHealth.fault(pod, context.now()).stream())
            .sorted(Comparator.comparing(fault -> "PodNotReady".equals(fault.reason())))
            .toList();
    String ready = (pods.size() - faults.size()) + " of " + pods.size() + " ready";
    if (faults.isEmpty()) {
      return ChainLink.ok(NAME, ready + ": " + Wording.join(names(pods)));
    }
    ChainLink first =
        faults
            .get(0)
            .with(Wording.few(faults.stream().skip(1).map(ChainLink::summary).toList()))
            .with(List.of(ready));
    boolean reachable =
        faults.size() < pods.size()
            || Boolean.TRUE.equals(service.getSpec().getPublishNotReadyAddresses());
    return reachable ? first.asWarning() : first;
  }

  private Optional<ChainLink> targetPort(ServicePort port, List<Pod> pods) {
    IntOrString target = requireNonNullElse(port.getTargetPort(), new IntOrString(port.getPort()));
    List<ContainerPort> declared =
        pods.stream()
            .flatMap(pod -> ReadinessProbes.containers(pod).stream())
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
                + Wording.join(declared.stream().map(PodsLink::describe).distinct().toList())
                + ".";
    // A container may listen on a number that it does not declare.
    return Optional.of(
        named
            ? ChainLink.broken(NAME, "TargetPortNotFound", fault + ".", remedy)
            : ChainLink.warning(
                NAME, "TargetPortNotDeclared", fault + " and may not listen on.", remedy));
  }

  private ChainLink noPods() {
    List<Deployment> deployments =
        context.live()
            ? context.lookup().list(Deployment.class, key.namespace()).items()
            : List.of();
    for (Deployment deployment : deployments) {
      Map<String, String> labels = deployment.getSpec().getTemplate().getMetadata().getLabels();
      if (labels.entrySet().containsAll(selector.entrySet())) {
        return whyNoPods(deployment);
      }
    }
    List<Pod> others = context.lookup().list(Pod.class, key.namespace()).items();
    if (!context.live() && others.isEmpty()) {
      return ChainLink.unknown(
          NAME, "The input has no workload in namespace " + key.namespace() + ".");
    }
    List<String> near =
        others.stream()
            .filter(ReadinessProbes::isLive)
            .filter(pod -> selector.entrySet().stream().anyMatch(wanted -> isNear(wanted, pod)))
            .map(
                pod ->
                    pod.getMetadata().getName()
                        + " has "
                        + Wording.selector(pod.getMetadata().getLabels()))
            .toList();
    return ChainLink.broken(
            NAME,
            "NoMatchingPod",
            "Service " + key + " selects " + Wording.selector(selector) + ", which no pod has.",
            "Correct the selector or the pods' labels, or deploy the workload.")
        .with(Wording.few(near));
  }

  private static boolean isNear(Map.Entry<String, String> wanted, Pod pod) {
    return SpellingSuggestions.nearest(wanted.getValue(), pod.getMetadata().getLabels().values())
        .isPresent();
  }

  private static ChainLink whyNoPods(Deployment deployment) {
    String subject = "Deployment " + ObjectKey.of(deployment);
    if (requireNonNullElse(deployment.getSpec().getReplicas(), 1) == 0) {
      return ChainLink.broken(
          NAME,
          "ScaledToZero",
          subject + " is scaled to zero.",
          "Run " + Wording.kubectl("scale --replicas=1 deployment", deployment) + ".");
    }
    List<DeploymentCondition> conditions =
        deployment.getStatus() == null ? List.of() : deployment.getStatus().getConditions();
    for (DeploymentCondition each : conditions) {
      if ("ReplicaFailure".equals(each.getType()) && "True".equals(each.getStatus())) {
        return ChainLink.broken(
            NAME,
            "PodRefused",
            "The cluster refuses the pods of "
                + subject
                + ": "
                + Wording.clause(each.getMessage())
                + ".",
            "Change the pod's template, or the quota or policy that refuses it.");
      }
    }
    String remedy = "If it lasts, read " + Wording.kubectl("describe deployment", deployment) + ".";
    return ChainLink.broken(NAME, "PodNotReady", subject + " has made no pod yet.", remedy);
  }

  private static String describe(ContainerPort port) {
    return port.getContainerPort() + (port.getName() == null ? "" : " (" + port.getName() + ")");
  }

  private static List<String> names(List<Pod> pods) {
    return pods.stream().map(pod -> pod.getMetadata().getName()).toList();
  }
}
