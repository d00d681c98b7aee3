package dev.portico.operator.loadbalancer.haproxy;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HaproxyPod;
import dev.portico.api.HaproxySettings;
import dev.portico.operator.workload.OperatorImage;
import dev.portico.operator.workload.PodEnvironment;
import dev.portico.operator.workload.PodTemplates;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.Lifecycle;
import io.fabric8.kubernetes.api.model.LifecycleBuilder;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The pods that run {@code portico haproxy}. They meet the restricted Pod Security standard. */
final class HaproxyDeployment {
  private static final String SERVICE_ACCOUNT = "portico-haproxy";
  private static final Duration TIME_TO_EXIT = Duration.ofSeconds(10);

  private HaproxyDeployment() {}

  static Deployment of(HaproxyObjects objects, OperatorImage image) {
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

  private static PodSpec pod(HaproxyObjects objects, OperatorImage image) {
    HaproxySettings.Placement placement = objects.settings().placement();
    return new PodSpecBuilder()
        .withServiceAccountName(SERVICE_ACCOUNT)
        .withEnableServiceLinks(false)
        .withTerminationGracePeriodSeconds(
            shutdownDelay(objects).plus(drainTimeout(objects)).plus(TIME_TO_EXIT).toSeconds())
        .withImagePullSecrets(
            objects.settings().imagePullSecrets().stream().map(LocalObjectReference::new).toList())
        .withNodeSelector(placement.nodeSelector())
        .withTolerations(placement.tolerations())
        .withAffinity(PodPlacement.affinity(objects))
        .withPriorityClassName(placement.priorityClassName())
        .withTopologySpreadConstraints(PodPlacement.spread(objects))
        .withSchedulingGates(objects.usesService() ? List.of() : List.of(HostPortGate.GATE))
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

  private static Container container(HaproxyObjects objects, OperatorImage image) {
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
            "$(POD_NAME)",
            "--drain-timeout-seconds",
            Long.toString(drainTimeout(objects).toSeconds()))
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
            port(PodTemplates.STATUS_PORT_NAME, HaproxyPod.STATUS_PORT, null))
        .addAllToPorts(
            objects.listeners().stream()
                .filter(unused -> hostPorts)
                .map(each -> port("port-" + each.port(), each.targetPort(), each.port()))
                .toList())
        .withResources(
            Optional.ofNullable(objects.settings().resources())
                .orElseGet(HaproxyDeployment::defaultResources))
        .withLifecycle(lifecycle(objects))
        .withStartupProbe(PodTemplates.startupProbe())
        .withLivenessProbe(PodTemplates.livenessProbe())
        .withReadinessProbe(PodTemplates.readinessProbe())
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

  /** A host port's health check sees nothing until the port closes, so waiting would not help. */
  private static Duration shutdownDelay(HaproxyObjects objects) {
    Integer seconds = objects.settings().exposure().shutdownDelaySeconds();
    return Duration.ofSeconds(requireNonNullElse(seconds, objects.usesService() ? 45 : 5));
  }

  /** Shorter with host ports, where the node refuses new connections meanwhile. */
  private static Duration drainTimeout(HaproxyObjects objects) {
    Integer seconds = objects.settings().exposure().drainTimeoutSeconds();
    return Duration.ofSeconds(requireNonNullElse(seconds, objects.usesService() ? 300 : 60));
  }

  /** The pod stays ready meanwhile, since nodes send nothing to a stopping pod that is not. */
  private static @Nullable Lifecycle lifecycle(HaproxyObjects objects) {
    long seconds = shutdownDelay(objects).minus(HaproxyPod.DRAIN_DELAY).toSeconds();
    return seconds <= 0
        ? null
        : new LifecycleBuilder().withNewPreStop().withNewSleep(seconds).endPreStop().build();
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
