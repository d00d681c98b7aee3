package dev.portico.balancer.haproxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Exposure;
import dev.portico.api.Exposure.TrafficPolicy;
import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.core.Workloads;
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
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names, ports and small objects of one HAProxy load balancer. */
record HaproxyObjects(String loadBalancer, String namespace, HaproxySettings settings) {
  static final String HTTP = "http";
  static final String HTTPS = "https";

  static HaproxyObjects of(LoadBalancer loadBalancer, String namespace) {
    return new HaproxyObjects(
        loadBalancer.getMetadata().getName(),
        namespace,
        requireNonNull(loadBalancer.getSpec().haproxy()));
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
        .addToMatchLabels(Names.LOAD_BALANCER_LABEL, loadBalancer)
        .build();
  }

  Map<String, String> labels() {
    return Workloads.labels("haproxy", Names.LOAD_BALANCER_LABEL, loadBalancer);
  }

  ObjectMeta metadata() {
    return new ObjectMetaBuilder()
        .withNamespace(namespace)
        .withName(key().name())
        .withLabels(labels())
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

  Service service() {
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
        .withSelector(selector().getMatchLabels())
        .withPorts(
            nodePort ? port(HTTP, 80, exposure.httpPort()) : port(HTTP, httpPort(), null),
            nodePort ? port(HTTPS, 443, exposure.httpsPort()) : port(HTTPS, httpsPort(), null))
        .endSpec()
        .build();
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
}
