package dev.portico.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The slow PodSettingsE2E sees that the setting reaches the other pods. */
class JsonLogIT {
  @Test
  void eachLineIsOneObject(@TempDir Path directory) throws IOException {
    // Nothing listens there, which gives the operator something to say.
    Path kubeconfig =
        Files.writeString(
            directory.resolve("kubeconfig"),
            """
            current-context: test
            clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d"}}]
            users: [{name: test, user: {token: none}}]
            contexts: [{name: test, context: {cluster: test, user: test}}]
            """
                .formatted(Processes.freePort()));

    try (PorticoProcess operator =
        new PorticoProcess(directory, kubeconfig, Map.of("PORTICO_LOG_JSON", "true"), "operator")) {
      Cluster.eventually(() -> assertThat(operator.log("API server")).isNotEmpty());
      operator.stop();

      for (String line : operator.log()) {
        JsonNode entry = new ObjectMapper().readTree(line);
        assertThat(entry.fieldNames()).toIterable().contains("timestamp", "level", "message");
      }
    }
  }
}
