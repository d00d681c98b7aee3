package dev.portico.cli.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies the API server's defaults to the fields that Portico reads. */
final class ApiDefaults {
  private ApiDefaults() {}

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
      for (Map.Entry<String, String> entry : secret.getStringData().entrySet()) {
        byte[] value = entry.getValue().getBytes(UTF_8);
        secret.getData().put(entry.getKey(), Base64.getEncoder().encodeToString(value));
      }
      secret.getStringData().clear();
    }
  }

  static String orElse(@Nullable String text, String otherwise) {
    return text == null || text.isEmpty() ? otherwise : text;
  }
}
