package dev.portico.operator.loadbalancer.haproxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Exposure;
import dev.portico.api.Exposure.TrafficPolicy;
import dev.portico.api.HaproxySettings;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancer;
import dev.portico.api.StoredNames;
import dev.portico.operator.workload.PodTemplates;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The names, ports and small objects of one HAProxy load balancer. */
record HaproxyObjects(
    String loadBalancer, String namespace, HaproxySettings settings, List<Listener> listeners) {
  static final String HTTP = "http";
  static final String HTTPS = "https";

  static HaproxyObjects of(LoadBalancer loadBalancer, String namespace) {
    return new HaproxyObjects(
        loadBalancer.getMetadata().getName(),
        namespace,
        requireNonNull(loadBalancer.getSpec().haproxy()),
        Listener.usable(loadBalancer.getSpec().listeners()));
  }

  static String nameFor(String loadBalancer) {
    return "haproxy-" + loadBalancer;
  }

  ObjectKey key() {
    return new ObjectKey(namespace, nameFor(loadBalancer));
  }

  boolean usesService() {
    return settings.exposure().type() != Exposure.Type.HOST_PORT;
  }

  /** For every exposure but NodePort. */
  int httpPort() {
    return requireNonNullElse(settings.exposure().httpPort(), 80);
  }

  int httpsPort() {
    return requireNonNullElse(settings.exposure().httpsPort(), 443);
  }

  LabelSelector selector() {
    return new LabelSelectorBuilder()
        .addToMatchLabels(StoredNames.LOAD_BALANCER_LABEL, loadBalancer)
        .build();
  }

  Map<String, String> labels() {
    return PodTemplates.labels("haproxy", StoredNames.LOAD_BALANCER_LABEL, loadBalancer);
  }

  ObjectMeta metadata() {
    return new ObjectMetaBuilder()
        .withNamespace(namespace)
        .withName(key().name())
        .withLabels(labels())
        .withFinalizers(StoredNames.FINALIZER)
        .build();
  }

  /** One at a time, and never so strict that a single or broken pod blocks a node's drain. */
  PodDisruptionBudget budget() {
    return new PodDisruptionBudgetBuilder()
        .withMetadata(metadata())
        .withNewSpec()
        .withSelector(selector())
        .withMaxUnavailable(new IntOrString(1))
        .withUnhealthyPodEvictionPolicy("AlwaysAllow")
        .endSpec()
        .build();
  }

  Service service(Optional<Service> current) {
    Exposure exposure = settings.exposure();
    boolean nodePort = exposure.type() == Exposure.Type.NODE_PORT;
    return new ServiceBuilder()
        .withNewMetadataLike(metadata())
        .withAnnotations(exposure.serviceAnnotations())
        .endMetadata()
        .withNewSpec()
        .withType(nodePort ? "NodePort" : "LoadBalancer")
        .withLoadBalancerClass(exposure.loadBalancerClass())
        .withExternalTrafficPolicy(
            exposure.externalTrafficPolicy() == TrafficPolicy.CLUSTER ? "Cluster" : "Local")
        .withIpFamilyPolicy(ipFamilyPolicy(current))
        .withSelector(selector().getMatchLabels())
        .withPorts(
            nodePort ? port(HTTP, 80, exposure.httpPort()) : port(HTTP, httpPort(), null),
            nodePort ? port(HTTPS, 443, exposure.httpsPort()) : port(HTTPS, httpsPort(), null))
        .addAllToPorts(listeners.stream().map(HaproxyObjects::port).toList())
        .endSpec()
        .build();
  }

  /** Some balancers give up a Service's address when its families change, so only a class may. */
  private String ipFamilyPolicy(Optional<Service> current) {
    Exposure.IpFamilyPolicy asked = settings.exposure().ipFamilyPolicy();
    if (asked == null) {
      return current.map(found -> found.getSpec().getIpFamilyPolicy()).orElse("PreferDualStack");
    }
    return switch (asked) {
      case SINGLE_STACK -> "SingleStack";
      case PREFER_DUAL_STACK -> "PreferDualStack";
      case REQUIRE_DUAL_STACK -> "RequireDualStack";
    };
  }

  private static ServicePort port(String name, int port, @Nullable Integer nodePort) {
    return new ServicePortBuilder()
        .withName(name)
        .withProtocol("TCP")
        .withPort(port)
        .withTargetPort(new IntOrString(name))
        .withNodePort(nodePort)
        .build();
  }

  /** By number, so that a new listener changes the Service and not the pods. */
  private static ServicePort port(Listener listener) {
    return new ServicePortBuilder(port(listener.name(), listener.port(), null))
        .withTargetPort(new IntOrString(listener.targetPort()))
        .build();
  }
}
