package dev.portico.cli.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.PasswordFile;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Sound objects in place of those that cannot be read, so that an Ingress is judged on its own. */
public final class StandIns {
  /** Its key was thrown away. Without an authority, client certificates would close whole hosts. */
  private static final String AUTHORITY =
      """
      -----BEGIN CERTIFICATE-----
      MIIBfDCCASOgAwIBAgIUainXUkmNZZJYyluYfc00C3/3R5IwCgYIKoZIzj0EAwIw
      EzERMA8GA1UEAwwIc3RhbmQtaW4wIBcNMjYxMjMxMDYzNTIxWhgPMjEyNjEyMDcw
      NjM1MjFaMBMxETAPBgNVBAMMCHN0YW5kLWluMFkwEwYHKoZIzj0CAQYIKoZIzj0D
      AQcDQgAEMn5f4cohHl5g9undH9yUNiY+HVLbRrN48RDOKzE/Cx5VIydDpvaU3bY+
      ZvR211gMiC8ufC3fp62YnyKZaDIrbqNTMFEwHQYDVR0OBBYEFNDdJu8LzYFXukuV
      w+vA5R62arZAMB8GA1UdIwQYMBaAFNDdJu8LzYFXukuVw+vA5R62arZAMA8GA1Ud
      EwEB/wQFMAMBAf8wCgYIKoZIzj0EAwIDRwAwRAIgebaWOfFMybIOlvYLwqEYszNz
      jZbszf/y3C1ofkhssEYCIHbHySr4kcZOhD7FynwtpvkdLFfzZrg9sLwrzwIFuNjK
      -----END CERTIFICATE-----
      """;

  /** No password is known to have it. */
  private static final String HASH = "{SHA}" + "A".repeat(27) + "=";

  private static final int FIRST_NAMED_PORT = 61_000;

  private StandIns() {}

  /** A Service gets the ports that the Ingresses ask of it. */
  public static HasMetadata of(ObjectField missing, List<Ingress> ingresses) {
    HasMetadata object =
        switch (missing.kind()) {
          case "Service" -> service(missing.object(), ingresses);
          case "Secret" -> secret();
          default -> new ConfigMap();
        };
    object.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(missing.object().namespace())
            .withName(missing.object().name())
            .build());
    return object;
  }

  private static Secret secret() {
    Secret secret = new Secret();
    Map.of("ca.crt", AUTHORITY, PasswordFile.KEY, "stand-in:" + HASH, "stand-in", HASH)
        .forEach(
            (key, text) ->
                secret
                    .getData()
                    .put(key, Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
    return secret;
  }

  private static Service service(ObjectKey key, List<Ingress> ingresses) {
    Stream<ServiceBackendPort> asked =
        ingresses.stream()
            .filter(ingress -> ingress.getMetadata().getNamespace().equals(key.namespace()))
            .flatMap(StandIns::backends)
            .flatMap(backend -> Stream.ofNullable(backend.getService()))
            .filter(service -> key.name().equals(service.getName()))
            .map(IngressServiceBackend::getPort);
    ServiceSpec spec = new ServiceSpec();
    spec.setType("ClusterIP");
    for (ServiceBackendPort port :
        Stream.concat(asked, Stream.of(new ServiceBackendPort(null, 80))).distinct().toList()) {
      int number = requireNonNullElse(port.getNumber(), FIRST_NAMED_PORT + spec.getPorts().size());
      spec.getPorts()
          .add(
              new ServicePortBuilder()
                  .withName(port.getNumber() == null ? port.getName() : "port-" + number)
                  .withPort(number)
                  .withProtocol("TCP")
                  .withTargetPort(new IntOrString(number))
                  .build());
    }
    Service service = new Service();
    service.setSpec(spec);
    return service;
  }

  private static Stream<IngressBackend> backends(Ingress ingress) {
    return Stream.concat(
        Stream.ofNullable(ingress.getSpec().getDefaultBackend()),
        ingress.getSpec().getRules().stream()
            .flatMap(rule -> Stream.ofNullable(rule.getHttp()))
            .flatMap(http -> http.getPaths().stream())
            .map(HTTPIngressPath::getBackend));
  }
}
