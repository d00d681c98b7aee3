package dev.portico.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.ByteArrayInputStream;
import java.util.Base64;
import java.util.List;

/** Small objects for tests, from YAML. */
public final class Manifests {
  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  static {
    YAML.registerKubernetesResource(LoadBalancerClass.class);
    YAML.registerKubernetesResource(BackendConfig.class);
    YAML.registerKubernetesResource(FrontendConfig.class);
    YAML.registerKubernetesResource(ManagedCertificate.class);
  }

  private Manifests() {}

  public static <T> T parse(Class<T> type, String yaml, Object... values) {
    return YAML.unmarshal(yaml.formatted(values), type);
  }

  public static List<HasMetadata> parseAll(String yaml) {
    Object parsed = YAML.unmarshal(new ByteArrayInputStream(yaml.getBytes(UTF_8)));
    return parsed instanceof List<?> all
        ? all.stream().map(HasMetadata.class::cast).toList()
        : List.of((HasMetadata) parsed);
  }

  /** The spec is YAML in flow style, without the braces. */
  public static LoadBalancerClass loadBalancerClass(String name, String spec) {
    return parse(LoadBalancerClass.class, "metadata: {name: %s}\nspec: {%s}", name, spec);
  }

  public static IngressClass ingressClass(String name, String loadBalancerClass) {
    return parse(
        IngressClass.class,
        """
        metadata: {name: %s}
        spec:
          controller: portico.dev/ingress
          parameters: {apiGroup: portico.dev, kind: LoadBalancerClass, name: %s}
        """,
        name,
        loadBalancerClass);
  }

  public static IngressClass asDefault(IngressClass ingressClass) {
    return ingressClass
        .edit()
        .editMetadata()
        .addToAnnotations("ingressclass.kubernetes.io/is-default-class", "true")
        .endMetadata()
        .build();
  }

  /** Without a selector. Its one port is 80, named http. */
  public static Service service(String namespace, String name) {
    return parse(
        Service.class,
        "metadata: {namespace: %s, name: %s}\nspec: {ports: [{name: http, port: 80}]}",
        namespace,
        name);
  }

  public static Pod haproxyPod(String name, String loadBalancer) {
    return parse(
        Pod.class,
        """
        metadata: {namespace: %s, name: %s, labels: {portico.dev/load-balancer: %s}}
        spec: {serviceAccountName: portico-haproxy, containers: [{name: haproxy, image: portico}]}
        """,
        Cluster.SYSTEM,
        name,
        loadBalancer);
  }

  /** The OAuth client that IAP needs. Its ID is client.example. */
  public static Secret oauthClient(String namespace, String name, String secret) {
    Base64.Encoder base64 = Base64.getEncoder();
    return parse(
        Secret.class,
        "metadata: {namespace: %s, name: %s}\ndata: {client_id: %s, client_secret: %s}",
        namespace,
        name,
        base64.encodeToString("client.example".getBytes(UTF_8)),
        base64.encodeToString(secret.getBytes(UTF_8)));
  }

  public static EndpointSlice endpoints(
      ObjectKey service, String portName, String address, int port) {
    return parse(
        EndpointSlice.class,
        """
        metadata: {namespace: %s, name: %s-%s, labels: {kubernetes.io/service-name: %2$s}}
        addressType: IPv4
        ports: [{name: %3$s, port: %d}]
        endpoints: [{addresses: [%s]}]
        """,
        service.namespace(),
        service.name(),
        portName,
        port,
        address);
  }
}
