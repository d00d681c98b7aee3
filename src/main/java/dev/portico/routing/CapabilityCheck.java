package dev.portico.routing;

import static java.util.Objects.requireNonNull;

import dev.portico.api.BackendSettings;
import dev.portico.api.HostPolicy;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Feature.Lack;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Fits a table to a provider, whatever the table was made from. Each feature that the provider
 * lacks becomes a problem, and costs the rules that need it what {@link Feature#lack} says.
 */
public final class CapabilityCheck {
  /**
   * The setting that asked for a feature.
   *
   * @param waiver what the class would list in spec.waivedProtections
   */
  public record Origin(ObjectField field, String waiver) {}

  private final Capabilities capabilities;
  private final LoadBalancerClassSpec classSpec;
  private final Function<Feature, Origin> origins;
  private final Set<String> closedHosts = new TreeSet<>();
  private final Map<Feature, Problem> problems = new EnumMap<>(Feature.class);

  /** The table as the provider can serve it, and what it had to give up. */
  public record Result(RouteTableSpec spec, List<Problem> problems) {}

  private CapabilityCheck(
      Capabilities capabilities,
      LoadBalancerClassSpec classSpec,
      Function<Feature, Origin> origins) {
    this.capabilities = capabilities;
    this.classSpec = classSpec;
    this.origins = origins;
  }

  public static Result fit(
      RouteTableSpec spec,
      Capabilities capabilities,
      LoadBalancerClassSpec classSpec,
      Function<Feature, Origin> origins) {
    CapabilityCheck check = new CapabilityCheck(capabilities, classSpec, origins);
    if (capabilities.features().size() == Feature.values().length) {
      return new Result(spec, List.of());
    }
    if (spec.servesAsCanary() && check.lacks(Feature.CANARY)) {
      return new Result(
          RouteTableSpec.empty(spec.source(), spec.attachments()),
          List.copyOf(check.problems.values()));
    }
    List<Feature> forAll =
        Stream.concat(spec.filters().stream(), spec.hostFilters().stream())
            .flatMap(Feature::of)
            .filter(check::lacks)
            .toList();
    Optional.ofNullable(spec.hostPolicy()).ifPresent(check::giveUp);
    List<RouteRule> rules =
        spec.rules().stream().flatMap(rule -> check.fit(rule, forAll, spec)).toList();
    boolean streams = spec.streams().isEmpty() || !check.lacks(Feature.STREAMS);
    Set<ServiceBackend> used =
        spec.withRouting(rules, List.of(), streams ? spec.streams() : List.of(), List.of())
            .services()
            .collect(Collectors.toSet());
    List<BackendSettings> backends =
        check.problems.isEmpty()
            ? spec.backends()
            : spec.backends().stream()
                .filter(each -> used.stream().anyMatch(each::describes))
                .map(check::supported)
                .toList();
    return new Result(
        spec.withRouting(
                rules,
                check.supported(spec.filters()),
                streams ? spec.streams() : List.of(),
                backends)
            .withHostPolicy(null)
            .closing(check.closedHosts),
        List.copyOf(check.problems.values()));
  }

  /** A provider that lacks anything has no host policies. */
  private void giveUp(HostPolicy policy) {
    if (!policy.aliases().isEmpty()) {
      lacks(Feature.ALIASES);
    }
    if (policy.filters().stream()
        .flatMap(Feature::of)
        .filter(this::lacks)
        .anyMatch(
            feature -> requireNonNull(problems.get(feature)).has(Reason.PROTECTION_NOT_ENFORCED))) {
      closedHosts.addAll(policy.hosts());
    }
  }

  private Stream<RouteRule> fit(RouteRule rule, List<Feature> forAll, RouteTableSpec spec) {
    List<BackendSettings> settings =
        rule.services().flatMap(service -> spec.settingsOf(service).stream()).toList();
    // A certificate may be waiting for a challenge, which no filter of its table applies to.
    boolean challenge =
        rule.matches().stream()
            .allMatch(
                match ->
                    RequestMatch.parse(match)
                        .ifValid()
                        .filter(RequestMatch::isChallenge)
                        .isPresent());
    List<Problem> errors =
        Stream.of(
                forAll.stream().filter(feature -> !challenge || feature.lack() != Lack.MISROUTED),
                rule.filters().stream().flatMap(Feature::of).filter(this::lacks),
                settings.stream().flatMap(Feature::of).filter(this::lacks),
                Stream.of(Feature.WEIGHTS)
                    .filter(feature -> rule.backends().size() > 1 && lacks(feature)))
            .flatMap(features -> features)
            .map(feature -> requireNonNull(problems.get(feature)))
            .filter(problem -> problem.severity() == Problem.Severity.ERROR)
            .toList();
    boolean unprotected =
        errors.stream().anyMatch(problem -> problem.has(Reason.PROTECTION_NOT_ENFORCED));
    if (!rule.matches().stream().flatMap(Feature::of).filter(this::lacks).toList().isEmpty()) {
      return widened(rule, unprotected || spec.protects(rule));
    }
    if (!errors.isEmpty()) {
      return Stream.of(
          rule.closed(
              unprotected ? Reason.PROTECTION_NOT_ENFORCED : Reason.UNSUPPORTED_ANNOTATION));
    }
    return Stream.of(
        new RouteRule(
            rule.matches(),
            supported(rule.filters()),
            rule.backends(),
            rule.unavailable(),
            rule.origin(),
            rule.role()));
  }

  /**
   * Closes the plain paths that the rule's requests lie under. Another rule for those would let a
   * protected rule's requests in, so that is closed with a higher priority, or for the root, with
   * its whole host.
   */
  private Stream<RouteRule> widened(RouteRule rule, boolean isProtected) {
    List<RouteMatch> matches = new ArrayList<>();
    for (RouteMatch match : rule.matches()) {
      RequestMatch ahead = RequestMatch.inPlaceOf(match);
      PathMatch path = ahead.path();
      boolean bySegments = path.kind() != PathType.PATTERN && path.kind() != PathType.STRING_PREFIX;
      String start = path.kind() == PathType.PATTERN ? path.patternStart() : path.path().value();
      PathMatch wide =
          bySegments
              ? path
              : new PathMatch(
                  PathType.PREFIX, new UrlPath(start.substring(0, start.lastIndexOf('/') + 1)));
      boolean outrank =
          isProtected && (wide.kind() == PathType.EXACT || !wide.path().equals(UrlPath.ROOT));
      if (isProtected && !outrank) {
        closedHosts.add(match.host());
      }
      matches.add(
          new RouteMatch(
              match.host(),
              wide.kind(),
              wide.text(),
              List.of(),
              outrank ? ahead.priority() : null));
    }
    Reason reason = isProtected ? Reason.PROTECTION_NOT_ENFORCED : Reason.UNSUPPORTED_MATCH;
    return matches.stream()
        .distinct()
        .map(match -> RouteRule.unavailable(match, reason.code(), rule.origin()));
  }

  private List<RouteFilter> supported(List<RouteFilter> filters) {
    return filters.stream()
        .map(
            filter ->
                filter.timeouts() != null && capabilities.lacks(Feature.TUNNEL_TIMEOUT)
                    ? RouteFilter.of(
                        new RouteFilter.Timeouts(filter.timeouts().responseMillis(), null))
                    : filter)
        .filter(filter -> !new RouteFilter.Timeouts(null, null).equals(filter.timeouts()))
        .filter(filter -> Feature.of(filter).noneMatch(capabilities::lacks))
        .toList();
  }

  private BackendSettings supported(BackendSettings settings) {
    BackendSettings.Traffic traffic = settings.traffic();
    boolean dropAffinity =
        capabilities.lacks(Feature.HASH_KEY)
            && Feature.of(settings).anyMatch(Feature.HASH_KEY::equals);
    return settings
        .with(
            dropAffinity ? null : traffic.affinity(),
            capabilities.lacks(Feature.BACKEND_TLS) ? null : settings.tls())
        .connecting(capabilities.lacks(Feature.CONNECTION) ? null : settings.connection());
  }

  /** Notes the problem too. */
  private boolean lacks(Feature feature) {
    if (capabilities.lacks(feature)) {
      problems.computeIfAbsent(feature, this::problem);
    }
    return capabilities.lacks(feature);
  }

  private Problem problem(Feature feature) {
    Origin origin = origins.apply(feature);
    String fault = capabilities.provider() + " cannot " + feature.ability();
    String remedy = capabilities.remedy(feature);
    return switch (feature.lack()) {
      case OTHER_REQUESTS ->
          Reason.UNSUPPORTED_MATCH.at(
              origin.field(), fault + ", so those routes are not served", remedy);
      case UNPROTECTED ->
          ProtectionWaivers.judge(
              Reason.PROTECTION_NOT_ENFORCED,
              origin.field(),
              origin.waiver(),
              fault,
              remedy,
              classSpec);
      case MISROUTED ->
          Reason.UNSUPPORTED_ANNOTATION.at(
              origin.field(),
              fault
                  + (feature == Feature.CANARY || feature == Feature.ALIASES
                      ? ", so that is not served"
                      : ", so those routes answer 503"),
              remedy);
      case HARMLESS -> Reason.NO_EFFECT.at(origin.field(), fault, remedy);
    };
  }
}
