package dev.portico.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.Base64;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the API server fills in, as far as Portico reads it. */
final class Defaults {
  private Defaults() {}

  static void apply(HasMetadata object) {
    if (object instanceof Service service) {
      ServiceSpec spec = service.getSpec();
      spec.setType(orElse(spec.getType(), "ClusterIP"));
      for (ServicePort port : spec.getPorts()) {
        port.setProtocol(orElse(port.getProtocol(), "TCP"));
        if (port.getTargetPort() == null
            || Set.of("0", "").contains(port.getTargetPort().getValue().toString())) {
          port.setTargetPort(new IntOrString(port.getPort()));
        }
      }
    } else if (object instanceof Secret secret) {
      secret
          .getStringData()
          .forEach(
              (key, text) ->
                  secret
                      .getData()
                      .put(key, Base64.getEncoder().encodeToString(text.getBytes(UTF_8))));
      secret.getStringData().clear();
    }
  }

  static String orElse(@Nullable String text, String otherwise) {
    return text == null || text.isEmpty() ? otherwise : text;
  }
}
