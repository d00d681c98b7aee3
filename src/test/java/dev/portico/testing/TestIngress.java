package dev.portico.testing;

import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressRuleValue;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressTLS;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.List;

/** Builds an Ingress in one line. Backends use port 80. */
public final class TestIngress {
  private final Ingress ingress;

  private TestIngress(String namespace, String name) {
    ingress =
        new IngressBuilder()
            .withNewMetadata()
            .withNamespace(namespace)
            .withName(name)
            .endMetadata()
            .withNewSpec()
            .endSpec()
            .build();
  }

  public static TestIngress named(String namespace, String name) {
    return new TestIngress(namespace, name);
  }

  public TestIngress ofClass(String className) {
    ingress.getSpec().setIngressClassName(className);
    return this;
  }

  public TestIngress annotated(String key, String value) {
    ingress.getMetadata().getAnnotations().put(key, value);
    return this;
  }

  public TestIngress finalizer(String name) {
    ingress.getMetadata().getFinalizers().add(name);
    return this;
  }

  /** A Prefix rule. The host may be null. */
  public TestIngress route(String host, String path, String service) {
    return route(host, "Prefix", path, service);
  }

  public TestIngress route(String host, String pathType, String path, String service) {
    ingress
        .getSpec()
        .getRules()
        .add(
            new IngressRule(
                host,
                new HTTPIngressRuleValue(
                    List.of(new HTTPIngressPath(backend(service), path, pathType)))));
    return this;
  }

  public TestIngress defaultBackend(String service) {
    ingress.getSpec().setDefaultBackend(backend(service));
    return this;
  }

  public TestIngress tls(String secret, String... hosts) {
    ingress.getSpec().getTls().add(new IngressTLS(List.of(hosts), secret));
    return this;
  }

  public Ingress build() {
    return new IngressBuilder(ingress).build();
  }

  private static IngressBackend backend(String service) {
    return new IngressBackend(
        null, new IngressServiceBackend(service, new ServiceBackendPort(null, 80)));
  }
}
