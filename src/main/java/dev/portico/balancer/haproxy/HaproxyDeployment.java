package dev.portico.balancer.haproxy;

import dev.portico.api.HaproxyPod;
import dev.portico.api.HaproxySettings;
import dev.portico.api.Names;
import dev.portico.api.core.Workloads;
import dev.portico.kube.PodEnvironment;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraintBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The pods that run {@code portico haproxy}. They meet the restricted Pod Security standard. */
final class HaproxyDeployment {
  private static final String SERVICE_ACCOUNT = "portico-haproxy";
  private static final Duration GRACE_PERIOD =
      HaproxyPod.DRAIN_DELAY.plus(HaproxyPod.DRAIN_TIMEOUT).plusSeconds(10);

  private HaproxyDeployment() {}

  static Deployment of(HaproxyObjects objects, HaproxyImage image) {
    // A second pod cannot start beside the first while that holds the node's ports.
    int surge = objects.usesService() ? 1 : 0;
    return new DeploymentBuilder()
        .withMetadata(objects.metadata())
        .withNewSpec()
        .withReplicas(objects.settings().replicas())
        .withSelector(objects.selector())
        .withNewStrategy()
        .withType("RollingUpdate")
        .withNewRollingUpdate()
        .withNewMaxSurge(surge)
        .withNewMaxUnavailable(1 - surge)
        .endRollingUpdate()
        .endStrategy()
        .withNewTemplate()
        .withNewMetadata()
        .withLabels(objects.labels())
        .endMetadata()
        .withSpec(pod(objects, image))
        .endTemplate()
        .endSpec()
        .build();
  }

  private static PodSpec pod(HaproxyObjects objects, HaproxyImage image) {
    HaproxySettings.Placement placement = objects.settings().placement();
    return new PodSpecBuilder()
        .withServiceAccountName(SERVICE_ACCOUNT)
        .withEnableServiceLinks(false)
        .withTerminationGracePeriodSeconds(GRACE_PERIOD.toSeconds())
        .withImagePullSecrets(
            objects.settings().imagePullSecrets().stream().map(LocalObjectReference::new).toList())
        .withNodeSelector(placement.nodeSelector())
        .withTolerations(placement.tolerations())
        .withAffinity(placement.affinity())
        .withPriorityClassName(placement.priorityClassName())
        .withTopologySpreadConstraints(
            spread(objects, "kubernetes.io/hostname"), spread(objects, Names.ZONE_LABEL))
        .withNewSecurityContext()
        .withRunAsNonRoot(true)
        .withNewSeccompProfile()
        .withType("RuntimeDefault")
        .endSeccompProfile()
        .endSecurityContext()
        .withContainers(container(objects, image))
        .withVolumes(memory("state"), memory("tmp"))
        .build();
  }

  private static Container container(HaproxyObjects objects, HaproxyImage image) {
    boolean hostPorts = !objects.usesService();
    return new ContainerBuilder()
        .withName("haproxy")
        .withImage(image.reference())
        .withImagePullPolicy("IfNotPresent")
        .withArgs(
            "haproxy",
            "--load-balancer",
            objects.loadBalancer(),
            "--namespace",
            objects.namespace(),
            "--pod-name",
            "$(POD_NAME)")
        .addNewEnv()
        .withName("POD_NAME")
        .withNewValueFrom()
        .withNewFieldRef("v1", "metadata.name")
        .endValueFrom()
        .endEnv()
        .addAllToEnv(PodEnvironment.inherited())
        .withPorts(
            port(HaproxyObjects.HTTP, HaproxyPod.HTTP_PORT, hostPorts ? objects.httpPort() : null),
            port(
                HaproxyObjects.HTTPS,
                HaproxyPod.HTTPS_PORT,
                hostPorts ? objects.httpsPort() : null),
            port(Workloads.STATUS_PORT_NAME, HaproxyPod.STATUS_PORT, null))
        .withResources(
            Optional.ofNullable(objects.settings().resources())
                .orElseGet(HaproxyDeployment::defaultResources))
        .withStartupProbe(Workloads.startupProbe())
        .withLivenessProbe(Workloads.livenessProbe())
        .withReadinessProbe(Workloads.readinessProbe())
        .withNewSecurityContext()
        .withAllowPrivilegeEscalation(false)
        .withReadOnlyRootFilesystem(true)
        .withNewCapabilities()
        .withDrop("ALL")
        .endCapabilities()
        .endSecurityContext()
        .addNewVolumeMount()
        .withName("state")
        .withMountPath(HaproxyPod.STATE_DIRECTORY)
        .endVolumeMount()
        .addNewVolumeMount()
        .withName("tmp")
        .withMountPath("/tmp")
        .endVolumeMount()
        .build();
  }

  private static ResourceRequirements defaultResources() {
    return new ResourceRequirementsBuilder()
        .addToRequests("cpu", new Quantity("100m"))
        .addToRequests("memory", new Quantity("256Mi"))
        .build();
  }

  private static ContainerPort port(String name, int port, @Nullable Integer hostPort) {
    return new ContainerPortBuilder()
        .withName(name)
        .withProtocol("TCP")
        .withContainerPort(port)
        .withHostPort(hostPort)
        .build();
  }

  private static TopologySpreadConstraint spread(HaproxyObjects objects, String topologyKey) {
    return new TopologySpreadConstraintBuilder()
        .withTopologyKey(topologyKey)
        .withMaxSkew(1)
        .withWhenUnsatisfiable("ScheduleAnyway")
        .withLabelSelector(objects.selector())
        .withMatchLabelKeys("pod-template-hash")
        .build();
  }

  /** Private keys are written here, and should not reach a node's disk. */
  private static Volume memory(String name) {
    return new VolumeBuilder()
        .withName(name)
        .withNewEmptyDir()
        .withMedium("Memory")
        .endEmptyDir()
        .build();
  }
}
