package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Connections that are passed on as they are. */
@ApiType
public record RouteStream(
    @Required @JsonPropertyDescription("A TLS or TCP listener of the load balancer, or https.")
        String listener,
    @Required
        @JsonPropertyDescription(
            "The server name, a wildcard for one label, or * for any. TCP has only *.")
        String host,
    @JsonPropertyDescription("Where connections go. Without one they are closed.")
        List<WeightedBackend> backends,
    @JsonPropertyDescription("The field of the source that it came from.")
        @Nullable String origin) {

  public RouteStream {
    backends = EmptyDefaults.orEmpty(backends);
  }
}
