package dev.portico.api.gke;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.EmptyDefaults;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The numbers are as wide as GKE's, so that any stored object can be read and then judged. */
@ApiType
@JsonClassDescription("A block that is left out has its default.")
public record BackendConfigSpec(
    @JsonPropertyDescription("How long to wait for a response, in seconds.")
        @Nullable Long timeoutSec,
    @JsonPropertyDescription("What happens to requests in flight when their endpoint is removed.")
        @Nullable Draining connectionDraining,
    @JsonPropertyDescription("Keeps a client with one endpoint.")
        @Nullable SessionAffinity sessionAffinity,
    @JsonPropertyDescription("Headers to set on requests.") @Nullable Headers customRequestHeaders,
    @JsonPropertyDescription("Headers to set on responses.")
        @Nullable Headers customResponseHeaders,
    @JsonPropertyDescription("How the load balancer checks endpoints.") @Nullable Check healthCheck,
    @JsonPropertyDescription("Cloud Armor.") @Nullable SecurityPolicy securityPolicy,
    @JsonPropertyDescription("Identity-Aware Proxy.") @Nullable IapConfig iap,
    @JsonPropertyDescription("Cloud CDN.") @Nullable CdnConfig cdn,
    @JsonPropertyDescription("Request logging in the cloud.") @Nullable LogConfig logging,
    @JsonAnySetter Map<String, Object> unknown) {
  public static final BackendConfigSpec EMPTY =
      new BackendConfigSpec(null, null, null, null, null, null, null, null, null, null, Map.of());

  public BackendConfigSpec {
    unknown = EmptyDefaults.orEmpty(unknown);
  }

  @ApiType
  public record Draining(
      @JsonPropertyDescription("How long they may go on, from 0 to 3600 seconds.")
          @Nullable Long drainingTimeoutSec) {}

  @ApiType
  public record SessionAffinity(
      @JsonPropertyDescription("NONE, CLIENT_IP or GENERATED_COOKIE.")
          @Nullable String affinityType,
      @JsonPropertyDescription(
              "The cookie's lifetime in seconds. With 0 it lasts for the browser's session.")
          @Nullable Long affinityCookieTtlSec) {}

  @ApiType
  public record Headers(
      @JsonPropertyDescription("Each is written Name:value.") List<String> headers) {
    public Headers {
      headers = EmptyDefaults.orEmpty(headers);
    }
  }

  @ApiType
  public record Check(
      @JsonPropertyDescription("HTTP, HTTPS, HTTP2, TCP or GRPC.") @Nullable String type,
      @JsonPropertyDescription("The path to ask for.") @Nullable String requestPath,
      @JsonPropertyDescription("A port of the pod; with instance groups, of the node.")
          @Nullable Long port,
      @JsonPropertyDescription("The seconds between checks.") @Nullable Long checkIntervalSec,
      @JsonPropertyDescription("The seconds that a check may take.") @Nullable Long timeoutSec,
      @JsonPropertyDescription("How many passes in a row make an endpoint healthy.")
          @Nullable Long healthyThreshold,
      @JsonPropertyDescription("How many failures in a row make it unhealthy.")
          @Nullable Long unhealthyThreshold) {}

  @ApiType
  public record SecurityPolicy(
      @Required @JsonPropertyDescription("The name of an existing policy. Empty means none.")
          String name) {
    public SecurityPolicy {
      name = requireNonNullElse(name, "");
    }
  }

  @ApiType
  public record IapConfig(
      @Required @JsonPropertyDescription("Whether clients must sign in.") boolean enabled,
      @JsonPropertyDescription("The OAuth client.") @Nullable OauthClient oauthclientCredentials) {}

  @ApiType
  public record OauthClient(
      @Required @JsonPropertyDescription("A Secret with the keys client_id and client_secret.")
          String secretName,
      @JsonProperty("clientID") @JsonPropertyDescription("Not used; put it into the Secret.")
          @Nullable String clientId,
      @JsonPropertyDescription("Not used; put it into the Secret.") @Nullable String clientSecret) {
    public OauthClient {
      secretName = requireNonNullElse(secretName, "");
    }
  }

  @ApiType
  public record LogConfig(
      @JsonPropertyDescription("Whether requests are logged.") boolean enable,
      @JsonPropertyDescription("The share of requests to log, from 0 to 1.")
          @Nullable Double sampleRate) {}
}
