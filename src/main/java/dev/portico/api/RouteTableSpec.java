package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription(
    "Hosts, paths, backends and certificate references. Backends and Secrets are in the table's"
        + " namespace.")
public record RouteTableSpec(
    @Required @JsonPropertyDescription("The object that the table was made from.") Source source,
    @JsonPropertyDescription(
            "The load balancer that the table is meant for. Absent if the class refuses it.")
        @Nullable Placement placement,
    @JsonPropertyDescription("Sorted by host, then by precedence.") List<Rule> routes,
    @JsonPropertyDescription("The key pairs to present.") List<Tls> certificates,
    @JsonPropertyDescription("Settings for all of the routes.") Options options,
    @JsonPropertyDescription(
            "The settings of the routes' Service ports, sorted. On haproxy a port without any is"
                + " left out.")
        List<BackendSettings> backends,
    @JsonPropertyDescription(
            "Addresses, certificates and the SSL policy in the cloud. Only gcp has them.")
        @Nullable CloudFrontEnd frontEnd) {

  public RouteTableSpec {
    routes = Absent.orEmpty(routes);
    certificates = Absent.orEmpty(certificates);
    options = requireNonNullElse(options, Options.NONE);
    backends = Absent.orEmpty(backends);
  }

  public Optional<BackendSettings> settingsOf(Backend backend) {
    return backends.stream().filter(settings -> settings.describes(backend)).findFirst();
  }

  public CloudFrontEnd frontEndOrNone() {
    return requireNonNullElse(frontEnd, CloudFrontEnd.NONE);
  }

  @ApiType
  public record Source(
      @Required @JsonPropertyDescription("Its kind. It has the table's namespace and name.")
          String kind,
      @Required
          @JsonPropertyDescription("When it was made, in RFC 3339 form. The older one wins a tie.")
          String created) {}

  @ApiType
  public record Placement(
      @Required @JsonPropertyDescription("The LoadBalancer's name.") String loadBalancer,
      @Required @JsonPropertyDescription("The LoadBalancerClass that it belongs to.")
          String loadBalancerClass,
      @JsonPropertyDescription(
              "The group that shares it, as namespace/name unless the class lists it.")
          @Nullable String group,
      @JsonPropertyDescription("The one table that it serves, as namespace/name.")
          @Nullable String dedicatedTo) {
    public static Placement shared(String loadBalancerClass) {
      return new Placement(loadBalancerClass, loadBalancerClass, null, null);
    }
  }

  @ApiType
  public record Rule(
      @Required
          @JsonPropertyDescription(
              "A name, a wildcard for one label such as *.example.com, or * for any host.")
          String host,
      @Required
          @JsonPropertyDescription(
              "Exact: this path. Prefix: this path and all below it. Below: all below it. Fallback:"
                  + " whatever else the host gets.")
          Match match,
      @Required @JsonPropertyDescription("Percent-encoded, in normal form.") String path,
      @JsonPropertyDescription("Where requests go. Without one they get 503.")
          @Nullable Backend backend,
      @JsonPropertyDescription("The reason of the problem that leaves the route without a backend.")
          @Nullable String unavailable) {}

  /** In order of precedence among paths of equal length. */
  public enum Match {
    @JsonProperty("Exact")
    EXACT,
    @JsonProperty("Below")
    BELOW,
    @JsonProperty("Prefix")
    PREFIX,
    @JsonProperty("Fallback")
    FALLBACK
  }

  @ApiType
  public record Tls(
      @Required @JsonPropertyDescription("The Secret, of which the operator keeps a copy.")
          String secretName,
      @JsonPropertyDescription("The hosts to present it for, whatever names it lists.")
          List<String> hosts,
      @JsonPropertyDescription(
              "True while there is no usable key pair. These hosts are then not redirected to"
                  + " HTTPS.")
          boolean missing) {
    public Tls {
      hosts = Absent.orEmpty(hosts);
    }
  }

  @ApiType
  public record Options(
      @JsonPropertyDescription("What happens to requests without TLS.") PlainHttp plainHttp,
      @JsonPropertyDescription("The CIDRs that clients must come from. Empty allows all.")
          List<String> sourceRanges,
      @Min(1) @JsonPropertyDescription("How long a backend may stay silent, in milliseconds.")
          @Nullable Integer responseTimeoutMillis,
      @Min(1) @JsonPropertyDescription("How long a WebSocket may stay idle, in milliseconds.")
          @Nullable Integer tunnelTimeoutMillis,
      @JsonPropertyDescription("Replaces the matched part of the path.")
          @Nullable String rewritePrefix,
      @Min(301)
          @Max(308)
          @JsonPropertyDescription(
              "The status of the redirect to HTTPS, if a FrontendConfig asks for one. Absent: 308.")
          @Nullable Integer redirectCode) {
    public static final Options NONE =
        new Options(PlainHttp.SERVE, List.of(), null, null, null, null);

    public Options {
      plainHttp = requireNonNullElse(plainHttp, PlainHttp.SERVE);
      sourceRanges = Absent.orEmpty(sourceRanges);
    }

    public Options with(PlainHttp otherPlainHttp, @Nullable Integer otherRedirectCode) {
      return new Options(
          otherPlainHttp,
          sourceRanges,
          responseTimeoutMillis,
          tunnelTimeoutMillis,
          rewritePrefix,
          otherRedirectCode);
    }
  }

  /** What a request without TLS gets. */
  public enum PlainHttp {
    @JsonProperty("Serve")
    SERVE,
    @JsonProperty("Redirect")
    REDIRECT,
    @JsonProperty("Refuse")
    REFUSE
  }
}
