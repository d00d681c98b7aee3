package dev.portico.proxy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.api.LoadBalancerSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import org.jboss.logging.Logger;

/** The LoadBalancer's spec on disk, for a container that restarts while the object is missing. */
final class SavedLoadBalancerSpec {
  private static final Logger LOG = Logger.getLogger(SavedLoadBalancerSpec.class);

  private final ObjectMapper json = new ObjectMapper();
  private final Path file;
  private Optional<LoadBalancerSpec> saved = Optional.empty();

  SavedLoadBalancerSpec(Path stateDirectory) {
    file = stateDirectory.resolve("load-balancer.json");
  }

  Optional<LoadBalancerSpec> read() {
    try {
      if (Files.exists(file)) {
        saved = Optional.ofNullable(json.readValue(file.toFile(), LoadBalancerSpec.class));
      }
    } catch (IOException e) {
      LOG.warnf("Ignoring %s: %s", file, e.getMessage());
    }
    return saved;
  }

  void save(LoadBalancerSpec spec) {
    if (saved.equals(Optional.of(spec))) {
      return;
    }
    try {
      Path partial = file.resolveSibling(file.getFileName() + ".partial");
      Files.write(partial, json.writeValueAsBytes(spec));
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      saved = Optional.of(spec);
    } catch (IOException e) {
      LOG.warnf("Cannot save %s: %s", file, e.getMessage());
    }
  }
}
