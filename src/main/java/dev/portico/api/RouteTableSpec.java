package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.FirstReleaseForm.Options;
import dev.portico.api.FirstReleaseForm.Placement;
import dev.portico.problem.ApiType;
import dev.portico.problem.Reason;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription(
    "Rules, streams and certificate references. Backends and Secrets are in the table's namespace.")
public record RouteTableSpec(
    @Required @JsonPropertyDescription("The object that the table was made from.") Source source,
    @JsonPropertyDescription(
            "The load balancers that the table is meant for. Empty if the class refuses it.")
        List<Attachment> attachments,
    @JsonPropertyDescription(
            "What happens to HTTP requests. Of two rules of equal precedence, the first wins.")
        List<RouteRule> rules,
    @JsonPropertyDescription("Filters for all of the rules.") List<RouteFilter> filters,
    @JsonPropertyDescription("What happens to TLS and TCP connections.") List<RouteStream> streams,
    @JsonPropertyDescription("The key pairs to present.") List<Tls> certificates,
    @JsonPropertyDescription(
            "The settings of the rules' Service ports, sorted. On haproxy a port without any is"
                + " left out.")
        List<BackendSettings> backends,
    @JsonPropertyDescription(
            "Addresses, certificates and the SSL policy in the cloud. Only gcp has them.")
        @Nullable CloudFrontEnd frontEnd,
    @JsonPropertyDescription(
            "Hosts whose rules were all refused. They are held all the same, so that no other"
                + " host's rules get their requests.")
        List<String> unservedHosts,
    @JsonPropertyDescription(
            "Hosts under a protection that covers a whole host and cannot be enforced. Every"
                + " table's routes for them answer 503, except those for ACME challenges.")
        List<String> closedHosts,
    @JsonPropertyDescription("What the table asks for all routes of its hosts, other tables' too.")
        @Nullable HostPolicy hostPolicy,
    @JsonPropertyDescription(
            "The hosts that the table holds. Only these are served. While it moves, it holds them"
                + " on both load balancers.")
        List<HostClaim> claims,
    @JsonPropertyDescription(
            "The first attachment, as the first release's pods read it. Present only while such"
                + " pods run.")
        @Nullable Placement placement,
    @JsonPropertyDescription(
            "The rules, as the first release's pods read them. Present only while such pods run.")
        List<FirstReleaseForm.Rule> routes,
    @JsonPropertyDescription(
            "The filters, as the first release's pods read them. Present only while such pods run.")
        @Nullable Options options) {

  public RouteTableSpec {
    attachments = EmptyDefaults.orEmpty(attachments);
    rules = EmptyDefaults.orEmpty(rules);
    filters = EmptyDefaults.orEmpty(filters);
    streams = EmptyDefaults.orEmpty(streams);
    certificates = EmptyDefaults.orEmpty(certificates);
    backends = EmptyDefaults.orEmpty(backends);
    unservedHosts = EmptyDefaults.orEmpty(unservedHosts);
    closedHosts = EmptyDefaults.orEmpty(closedHosts);
    claims = EmptyDefaults.orEmpty(claims);
    routes = EmptyDefaults.orEmpty(routes);

    if (attachments.isEmpty() && (placement != null || !routes.isEmpty())) {
      attachments = placement == null ? List.of() : List.of(placement.toAttachment());
      rules = routes.stream().map(FirstReleaseForm.Rule::toRule).toList();
      filters = options == null ? List.of() : options.toFilters();
    }
  }

  /** What is asked for, before any host is granted. */
  public RouteTableSpec(
      Source source,
      List<Attachment> attachments,
      List<RouteRule> rules,
      List<RouteFilter> filters,
      List<RouteStream> streams,
      List<Tls> certificates,
      List<BackendSettings> backends,
      @Nullable CloudFrontEnd frontEnd,
      List<String> unservedHosts,
      List<String> closedHosts) {
    this(
        source,
        attachments,
        rules,
        filters,
        streams,
        certificates,
        backends,
        frontEnd,
        unservedHosts,
        closedHosts,
        null,
        List.of(),
        null,
        List.of(),
        null);
  }

  /** A table that serves nothing, and is there to hold the conditions that say why. */
  public static RouteTableSpec empty(Source source, List<Attachment> attachments) {
    return new RouteTableSpec(
        source,
        attachments,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        null,
        List.of(),
        List.of());
  }

  /** Like every copy, it leaves out the {@link FirstReleaseForm}. */
  public RouteTableSpec with(Source otherSource, List<HostClaim> otherClaims) {
    return copy(otherSource, closedHosts, hostPolicy, otherClaims);
  }

  public RouteTableSpec withHostPolicy(@Nullable HostPolicy policy) {
    return copy(source, closedHosts, policy, claims);
  }

  public RouteTableSpec withRouting(
      List<RouteRule> otherRules,
      List<RouteFilter> otherFilters,
      List<RouteStream> otherStreams,
      List<BackendSettings> otherBackends) {
    return new RouteTableSpec(
        source,
        attachments,
        otherRules,
        otherFilters,
        otherStreams,
        certificates,
        otherBackends,
        frontEnd,
        unservedHosts,
        closedHosts,
        hostPolicy,
        claims,
        null,
        List.of(),
        null);
  }

  /** With these hosts closed too. */
  public RouteTableSpec closing(Set<String> hosts) {
    List<String> closed =
        Stream.concat(closedHosts.stream(), hosts.stream()).distinct().sorted().toList();
    return copy(source, closed, hostPolicy, claims);
  }

  private RouteTableSpec copy(
      Source otherSource,
      List<String> closed,
      @Nullable HostPolicy policy,
      List<HostClaim> otherClaims) {
    return new RouteTableSpec(
        otherSource,
        attachments,
        rules,
        filters,
        streams,
        certificates,
        backends,
        frontEnd,
        unservedHosts,
        closed,
        policy,
        otherClaims,
        null,
        List.of(),
        null);
  }

  /** The table's, its rules' and its hosts'. */
  public Stream<RouteFilter> allFilters() {
    return Stream.of(
            filters.stream(),
            rules.stream().flatMap(rule -> rule.filters().stream()),
            hostFilters().stream())
        .flatMap(each -> each);
  }

  public List<RouteFilter> hostFilters() {
    return hostPolicy == null ? List.of() : hostPolicy.filters();
  }

  /** Whether its rules only add to other tables'. It then takes no host from anyone. */
  public boolean servesAsCanary() {
    return filters.stream().anyMatch(filter -> filter.canary() != null);
  }

  public Optional<Attachment> attachmentTo(String loadBalancer) {
    return attachments.stream()
        .filter(each -> each.loadBalancer().equals(loadBalancer))
        .findFirst();
  }

  /** An Ingress's table has no other. */
  public Optional<Attachment> firstAttachment() {
    return attachments.stream().findFirst();
  }

  public Stream<RouteMatch> matches() {
    return rules.stream().flatMap(rule -> rule.matches().stream());
  }

  /** Those of rules and streams, with repeats. */
  public Stream<ServiceBackend> services() {
    return Stream.concat(
        rules.stream().flatMap(RouteRule::services),
        streams.stream()
            .flatMap(stream -> stream.backends().stream())
            .flatMap(backend -> Stream.ofNullable(backend.service())));
  }

  public Optional<BackendSettings> settingsOf(ServiceBackend backend) {
    return backends.stream().filter(settings -> settings.describes(backend)).findFirst();
  }

  /** Whether the rule is meant to keep some requests from a backend. */
  public boolean protects(RouteRule rule) {
    return Reason.PROTECTION_NOT_ENFORCED.code().equals(rule.unavailable())
        || rule.services()
            .flatMap(service -> settingsOf(service).stream())
            .flatMap(each -> Stream.ofNullable(each.cloud()))
            .anyMatch(CloudBackend::controlsAccess)
        || Stream.of(filters, rule.filters(), hostFilters())
            .flatMap(List::stream)
            .anyMatch(RouteFilter::protects);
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
  public record Tls(
      @Required @JsonPropertyDescription("The Secret, of which the operator keeps a copy.")
          String secretName,
      @JsonPropertyDescription("The hosts to present it for, whatever names it lists.")
          List<String> hosts,
      @JsonPropertyDescription("True while there is no usable key pair.") boolean missing) {

    public Tls {
      hosts = EmptyDefaults.orEmpty(hosts);
    }
  }
}
