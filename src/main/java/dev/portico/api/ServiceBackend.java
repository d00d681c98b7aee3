package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

@ApiType
public record ServiceBackend(
    @Required @JsonPropertyDescription("The Service's name.") String service,
    @Required @Min(1) @Max(65535) @JsonPropertyDescription("The Service's port.") int port,
    @JsonPropertyDescription("That port's name, by which EndpointSlices know it.") String portName,
    @Required @JsonPropertyDescription("What the backend speaks.") Protocol protocol,
    @JsonPropertyDescription("For an ExternalName Service, the host that stands in for endpoints.")
        @Nullable String externalName) {

  public ServiceBackend {
    portName = requireNonNullElse(portName, "");
  }

  /** HTTP/1.1 or HTTP/2, each in the clear or over TLS; or FastCGI. */
  public enum Protocol {
    @JsonProperty("HTTP")
    HTTP,
    @JsonProperty("HTTPS")
    HTTPS,
    @JsonProperty("H2C")
    H2C,
    @JsonProperty("H2")
    H2,
    @JsonProperty("FCGI")
    FCGI;

    public boolean usesTls() {
      return this == HTTPS || this == H2;
    }
  }

  public ServiceBackend speaking(Protocol other) {
    return new ServiceBackend(service, port, portName, other, externalName);
  }
}
