package dev.portico.operator.nodeagent.rollout;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.operator.workload.PodTemplates;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Capabilities;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarSourceBuilder;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.NodeSelectorTermBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetBuilder;
import io.fabric8.kubernetes.api.model.apps.DaemonSetUpdateStrategy;
import io.fabric8.kubernetes.api.model.apps.DaemonSetUpdateStrategyBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The two DaemonSets. Neither has an owner reference: garbage collection would stop the agents
 * before anyone had confirmed it.
 */
public final class AgentDaemonSets {
  /** Both kinds of pod claim it, so the scheduler never lets an agent and a remover overlap. */
  static final int STATUS_PORT = 10269;

  private static final String XTABLES_LOCK = "/run/xtables.lock";

  private AgentDaemonSets() {}

  /** An agent leaves its rules when it exits, so traffic flows between it and its successor. */
  static DaemonSet agents(
      AgentInstallation installation,
      NodeAgentSpec spec,
      AgentPlacement placement,
      List<String> flags) {
    return daemonSet(
        installation,
        NodeAgentNames.AGENTS,
        new DaemonSetUpdateStrategyBuilder()
            .withType("RollingUpdate")
            .withNewRollingUpdate()
            .withNewMaxSurge(0)
            .withNewMaxUnavailable("10%")
            .endRollingUpdate()
            .build(),
        onHost(installation, flags, spec.resources())
            .withNodeSelector(placement.nodeSelector())
            .withTolerations(placement.tolerations())
            .withPriorityClassName(spec.priorityClassName())
            .withImagePullSecrets(
                spec.imagePullSecrets().stream().map(LocalObjectReference::new).toList())
            .build());
  }

  /** The list shrinks as nodes finish, which must not restart the pods of the others. */
  static DaemonSet removers(
      AgentInstallation installation, DaemonSet agents, List<AgentNode> nodes) {
    // With no requests, it fits wherever an agent has left.
    return daemonSet(
        installation,
        NodeAgentNames.REMOVERS,
        new DaemonSetUpdateStrategyBuilder().withType("OnDelete").build(),
        onHost(installation, List.of("agent", "--remove"), new ResourceRequirements())
            .withAutomountServiceAccountToken(false)
            .withNewAffinity()
            .withNewNodeAffinity()
            .withNewRequiredDuringSchedulingIgnoredDuringExecution()
            .withNodeSelectorTerms(nodes.stream().map(AgentDaemonSets::pin).toList())
            .endRequiredDuringSchedulingIgnoredDuringExecution()
            .endNodeAffinity()
            .endAffinity()
            .withTolerations(AgentPlacement.EVERY_TAINT)
            .withPriorityClassName(pod(agents).getPriorityClassName())
            .withImagePullSecrets(pod(agents).getImagePullSecrets())
            .build());
  }

  public static PodSpec pod(DaemonSet set) {
    return set.getSpec().getTemplate().getSpec();
  }

  public static List<String> pinnedNodes(PodSpec pod) {
    return Optional.ofNullable(pod.getAffinity())
        .map(Affinity::getNodeAffinity)
        .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
        .stream()
        .flatMap(selector -> selector.getNodeSelectorTerms().stream())
        .flatMap(term -> term.getMatchFields().stream())
        .flatMap(field -> field.getValues().stream())
        .toList();
  }

  /** A term on a field takes one value only. */
  private static NodeSelectorTerm pin(AgentNode node) {
    return new NodeSelectorTermBuilder()
        .withMatchFields(new NodeSelectorRequirement("metadata.name", "In", List.of(node.name())))
        .build();
  }

  private static DaemonSet daemonSet(
      AgentInstallation installation, String name, DaemonSetUpdateStrategy strategy, PodSpec pod) {
    String component = name.equals(NodeAgentNames.AGENTS) ? "agent" : "agent-removal";
    Map<String, String> labels = PodTemplates.labels(component, NodeAgentNames.LABEL, name);
    return new DaemonSetBuilder()
        .withNewMetadata()
        .withNamespace(installation.namespace())
        .withName(name)
        .withLabels(labels)
        .endMetadata()
        .withNewSpec()
        .withNewSelector()
        .addToMatchLabels(NodeAgentNames.LABEL, name)
        .endSelector()
        .withUpdateStrategy(strategy)
        .withRevisionHistoryLimit(2)
        .withNewTemplate()
        .withNewMetadata()
        .withLabels(labels)
        .endMetadata()
        .withSpec(pod)
        .endTemplate()
        .endSpec()
        .build();
  }

  private static PodSpecBuilder onHost(
      AgentInstallation installation,
      List<String> flags,
      @Nullable ResourceRequirements resources) {
    PodSpecBuilder pod =
        new PodSpecBuilder()
            .withServiceAccountName(NodeAgentNames.AGENTS)
            .withEnableServiceLinks(false)
            .withHostNetwork(true)
            .withDnsPolicy("Default") // the cluster's DNS is behind a Service
            .withNewSecurityContext()
            .withRunAsUser(0L) // a runtime gives added capabilities to no other user
            .withNewSeccompProfile()
            .withType("RuntimeDefault")
            .endSeccompProfile()
            .endSecurityContext()
            .withContainers(container(installation, flags, resources))
            .addNewVolume()
            .withName("xtables-lock")
            .withNewHostPath(XTABLES_LOCK, "FileOrCreate")
            .endVolume()
            .addNewVolume()
            .withName("tmp")
            .withNewEmptyDir()
            .endEmptyDir()
            .endVolume();
    return flags.contains(AgentArguments.SYSCTLS_FLAG) ? withSysctls(pod) : pod;
  }

  /** NET_ADMIN is enough to write these, so the pod needs no privilege. */
  private static PodSpecBuilder withSysctls(PodSpecBuilder pod) {
    return pod.addNewVolume()
        .withName("netfilter")
        .withNewHostPath("/proc/sys/net/netfilter", "Directory")
        .endVolume()
        .editFirstContainer()
        .addToVolumeMounts(mount("netfilter", AgentArguments.NETFILTER_SYSCTLS))
        .endContainer();
  }

  private static Container container(
      AgentInstallation installation,
      List<String> flags,
      @Nullable ResourceRequirements resources) {
    return new ContainerBuilder()
        .withName("agent")
        .withImage(installation.image())
        .withImagePullPolicy("IfNotPresent")
        .withArgs(flags)
        .withEnv(
            fromField("NODE_NAME", "spec.nodeName"),
            fromField("POD_NAMESPACE", "metadata.namespace"),
            new EnvVar("PORTICO_STATUS_PORT", Integer.toString(STATUS_PORT), null))
        .addAllToEnv(installation.environment())
        .withPorts(
            new ContainerPort(STATUS_PORT, null, STATUS_PORT, PodTemplates.STATUS_PORT_NAME, "TCP"))
        .withResources(
            requireNonNullElse(
                resources,
                new ResourceRequirementsBuilder()
                    .addToRequests("cpu", new Quantity("100m"))
                    .addToRequests("memory", new Quantity("256Mi"))
                    .build()))
        .withStartupProbe(PodTemplates.startupProbe())
        .withLivenessProbe(PodTemplates.livenessProbe())
        .withReadinessProbe(PodTemplates.readinessProbe())
        .withNewSecurityContext()
        .withAllowPrivilegeEscalation(false)
        .withReadOnlyRootFilesystem(true)
        .withCapabilities(new Capabilities(List.of("NET_ADMIN", "NET_RAW"), List.of("ALL")))
        .endSecurityContext()
        .withVolumeMounts(mount("xtables-lock", XTABLES_LOCK), mount("tmp", "/tmp"))
        .build();
  }

  private static EnvVar fromField(String name, String path) {
    return new EnvVar(name, null, new EnvVarSourceBuilder().withNewFieldRef("v1", path).build());
  }

  private static VolumeMount mount(String name, String path) {
    return new VolumeMountBuilder().withName(name).withMountPath(path).build();
  }
}
