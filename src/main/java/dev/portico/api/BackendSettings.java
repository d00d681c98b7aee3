package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one Service port is served. It holds only what the class's provider can act on. */
@ApiType
public record BackendSettings(
    @Required @JsonPropertyDescription("The Service's name.") String service,
    @Required @Min(1) @Max(65535) @JsonPropertyDescription("The Service's port.") int port,
    @JsonPropertyDescription("Timeouts, draining, affinity and headers.") Traffic traffic,
    @JsonPropertyDescription("Always present on gcp; on haproxy only when a BackendConfig asks.")
        @Nullable HealthCheck healthCheck,
    @JsonPropertyDescription("What only the gcp provider acts on.") @Nullable CloudBackend cloud,
    @JsonPropertyDescription(
            "Whom the backend's certificate must be from and for. Absent: it is not verified.")
        @Nullable TlsVerification tls,
    @JsonPropertyDescription("How the load balancer connects, if not as usual.")
        @Nullable Connection connection) {
  public BackendSettings {
    traffic = requireNonNullElse(traffic, Traffic.DEFAULT);
  }

  public BackendSettings(
      String service,
      int port,
      Traffic traffic,
      @Nullable HealthCheck healthCheck,
      @Nullable CloudBackend cloud) {
    this(service, port, traffic, healthCheck, cloud, null, null);
  }

  public BackendSettings with(@Nullable Affinity affinity, @Nullable TlsVerification verification) {
    return new BackendSettings(
        service,
        port,
        new Traffic(
            traffic.timeoutSeconds(),
            traffic.drainingSeconds(),
            affinity,
            traffic.requestHeaders(),
            traffic.responseHeaders()),
        healthCheck,
        cloud,
        verification,
        connection);
  }

  public BackendSettings connecting(@Nullable Connection other) {
    return new BackendSettings(service, port, traffic, healthCheck, cloud, tls, other);
  }

  public boolean describes(ServiceBackend backend) {
    return service.equals(backend.service()) && port == backend.port();
  }

  @ApiType
  public record Traffic(
      @Min(1)
          @JsonPropertyDescription(
              "How long to wait for a response. Absent: the provider's default.")
          @Nullable Integer timeoutSeconds,
      @Min(0)
          @Max(3600)
          @JsonPropertyDescription(
              "How long requests in flight may go on after their endpoint is removed. Absent: the"
                  + " provider's default.")
          @Nullable Integer drainingSeconds,
      @JsonPropertyDescription("What keeps a client with one endpoint. Absent: nothing.")
          @Nullable Affinity affinity,
      @JsonPropertyDescription("Set on requests.") List<Header> requestHeaders,
      @JsonPropertyDescription("Set on responses.") List<Header> responseHeaders) {
    public static final Traffic DEFAULT = new Traffic(null, null, null, List.of(), List.of());

    public Traffic {
      requestHeaders = EmptyDefaults.orEmpty(requestHeaders);
      responseHeaders = EmptyDefaults.orEmpty(responseHeaders);
    }
  }

  @ApiType
  public record Affinity(
      @Required
          @JsonPropertyDescription("The client's address, or a cookie that the load balancer sets.")
          AffinityType type,
      @Min(0)
          @JsonPropertyDescription(
              "The cookie's lifetime. With 0 it lasts for the browser's session.")
          int cookieTtlSeconds,
      @JsonPropertyDescription(
              "For ClientIP: what to go by in place of the address, when a request has it.")
          @Nullable HashKey hashKey) {
    public Affinity(AffinityType type, int cookieTtlSeconds) {
      this(type, cookieTtlSeconds, null);
    }
  }

  /** Has exactly one member. */
  @ApiType
  public record HashKey(
      @JsonPropertyDescription("A header's name.") @Nullable String header,
      @JsonPropertyDescription("A cookie's name.") @Nullable String cookie,
      @JsonPropertyDescription("A query parameter's name.") @Nullable String query) {}

  @ApiType
  public record TlsVerification(
      @Required
          @JsonPropertyDescription("The name to ask for by SNI, which the certificate must list.")
          String serverName,
      @Required @JsonPropertyDescription("The certificates of the authorities to trust, in PEM.")
          String caBundle) {}

  /** What a client is recognised by. */
  public enum AffinityType {
    @JsonProperty("ClientIP")
    CLIENT_IP,
    @JsonProperty("Cookie")
    COOKIE
  }

  @ApiType
  public record Header(
      @Required @JsonPropertyDescription("The header's name.") String name,
      @JsonPropertyDescription(
              "Text, with variables such as {client_ip_address}. A literal brace is doubled.")
          String value) {
    public Header {
      value = requireNonNullElse(value, "");
    }
  }

  @ApiType
  public record Connection(
      @JsonPropertyDescription("The Service's address, to use in place of its endpoints.")
          @Nullable String clusterIp,
      @JsonPropertyDescription("The name to ask for by SNI, in place of the request's host.")
          @Nullable String serverName,
      @JsonPropertyDescription("The Secret with the certificate to present, as namespace/name.")
          @Nullable String keyPair) {}
}
