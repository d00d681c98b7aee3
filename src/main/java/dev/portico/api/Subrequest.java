package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request that the load balancer makes on the side, with the client's headers. */
@ApiType
public record Subrequest(
    @JsonPropertyDescription("The Service's namespace.") @Nullable String namespace,
    @JsonPropertyDescription(
            "Where it goes. Absent: to this load balancer, as if the client had sent it.")
        @Nullable ServiceBackend service,
    @JsonPropertyDescription(
            "Without a service: whether it counts as HTTPS. Absent: as the client's request.")
        @Nullable Boolean tls,
    @Required @JsonPropertyDescription("The Host header, with variables such as {host}.")
        String host,
    @Required @JsonPropertyDescription("The path and query, with variables.") String path,
    @JsonPropertyDescription("Absent: GET, or for a mirror the client's.") @Nullable String method,
    @JsonPropertyDescription("Set in place of the client's. One that comes out empty is left out.")
        List<BackendSettings.Header> headers) {
  public Subrequest {
    headers = EmptyDefaults.orEmpty(headers);
  }

  public Subrequest with(
      String otherHost, @Nullable String otherMethod, List<BackendSettings.Header> otherHeaders) {
    return new Subrequest(namespace, service, tls, otherHost, path, otherMethod, otherHeaders);
  }
}
