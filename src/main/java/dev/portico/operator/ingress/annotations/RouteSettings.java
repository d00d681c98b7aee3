package dev.portico.operator.ingress.annotations;

import dev.portico.api.BackendSettings;
import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.FilterParser;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestCondition;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an Ingress's annotations ask for, as the rows of {@link OwnAnnotations} fill it in. */
public final class RouteSettings {
  /** A Service's share of the requests. Without a port, it has that of the path's own backend. */
  public record Weight(String service, Optional<IntOrString> port, int weight) {}

  /** A value that could not be read. */
  public record Fault(OwnAnnotation annotation, Problem problem) {}

  Optional<Boolean> httpsRedirect = Optional.empty();
  boolean allowHttp = true;
  List<Cidr> sourceRanges = List.of();
  boolean hstsGiven;
  RouteFilter.@Nullable Hsts hsts;
  @Nullable Integer responseMillis;
  @Nullable Integer tunnelMillis;
  RouteFilter.@Nullable PathChange rewrite;
  RouteFilter.@Nullable Redirect redirect;
  int redirectCode = 302;
  RouteFilter.@Nullable FixedResponse fixedResponse;
  @Nullable String contentType;
  RouteFilter.HeaderChanges requestHeaders = HeaderValues.NONE;
  RouteFilter.HeaderChanges responseHeaders = HeaderValues.NONE;
  List<String> corsOrigins = List.of();
  List<String> corsMethods = List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE");
  List<String> corsHeaders = List.of("Authorization", "Content-Type");
  List<String> corsExposed = List.of();
  boolean corsCredentials;
  int corsMaxAge = 600;
  Optional<PathType> pathType = Optional.empty();
  List<String> methods = List.of();
  final List<RouteMatch.Condition> conditions = new ArrayList<>();
  List<Weight> weights = List.of();
  Optional<BackendSettings.Affinity> affinity = Optional.empty();
  Optional<String> caSecret = Optional.empty();
  Optional<String> serverName = Optional.empty();
  final OwnAccess access = new OwnAccess();

  private final List<Fault> faults = new ArrayList<>();
  private final List<Problem> warnings = new ArrayList<>();

  private RouteSettings() {}

  public static RouteSettings of(Ingress ingress) {
    RouteSettings settings = new RouteSettings();
    Map<String, String> given = ingress.getMetadata().getAnnotations();
    for (OwnAnnotation row : OwnAnnotations.ALL) {
      String value = given.get(row.key());
      if (value != null) {
        row.reader()
            .apply(value)
            .orReport(
                fault -> settings.faults.add(new Fault(row, row.problem(ingress, value, fault))))
            .ifPresent(change -> change.accept(settings));
      }
    }
    settings.checkCombinations(ingress);
    return settings;
  }

  public OwnAccess access() {
    return access;
  }

  public List<Fault> faults() {
    return faults;
  }

  public boolean hasFault(String key) {
    return faults.stream().anyMatch(fault -> fault.annotation().key().equals(key));
  }

  /** The faults' too. */
  public List<Problem> problems() {
    return Stream.concat(faults.stream().map(Fault::problem), warnings.stream()).toList();
  }

  /** Empty if the Ingress does not say. */
  public Optional<PlainHttp> plainHttp() {
    if (!allowHttp
        || faults.stream()
            .anyMatch(fault -> fault.annotation().ifInvalid() == IfInvalid.REFUSES_HTTP)) {
      return Optional.of(PlainHttp.REFUSE);
    }
    return httpsRedirect.map(wanted -> wanted ? PlainHttp.REDIRECT : PlainHttp.SERVE);
  }

  /** Whether the Ingress turns plain HTTP off in so many words. */
  public boolean disallowsHttp() {
    return !allowHttp;
  }

  /** Sorted. Empty allows every client. */
  public List<Cidr> sourceRanges() {
    return sourceRanges;
  }

  /** Whether it keeps some requests or clients from the backends. */
  public boolean protects() {
    return !sourceRanges.isEmpty() || (fixedResponse != null && fixedResponse.status() >= 400);
  }

  public boolean rewrites() {
    return rewrite != null;
  }

  /** Whether no backend gets the requests. */
  public boolean answers() {
    return redirect != null || fixedResponse != null;
  }

  public boolean hasResponseTimeout() {
    return responseMillis != null;
  }

  /** How ImplementationSpecific paths are read, if not as the class says. */
  public Optional<PathType> pathType() {
    return pathType;
  }

  /** The highest of a pattern's groups that a new path uses, or 0. */
  public int lastGroup() {
    return Stream.of(rewrite, redirect == null ? null : redirect.path())
        .flatMap(Stream::ofNullable)
        .flatMap(change -> PathRewrite.parse(change).ifValid().stream())
        .flatMap(PathRewrite::groups)
        .reduce(0, Math::max);
  }

  /** One for each method. */
  public List<RouteMatch> matches(Host host, PathMatch path) {
    Stream<Stream<RouteMatch.Condition>> choices =
        methods.isEmpty()
            ? Stream.of(Stream.empty())
            : methods.stream()
                .map(method -> Stream.of(new RouteMatch.Condition(method, null, null, null)));
    return choices
        .map(
            method ->
                new RouteMatch(
                    host.name(),
                    path.kind(),
                    path.text(),
                    Stream.concat(method, conditions.stream()).toList(),
                    null))
        .toList();
  }

  public List<Weight> weights() {
    return weights;
  }

  public Optional<BackendSettings.Affinity> affinity() {
    return affinity;
  }

  public Optional<String> caSecret() {
    return caSecret;
  }

  public Optional<String> serverName() {
    return serverName;
  }

  /** The filters for all of the Ingress's rules, in the order in which they act. */
  public List<RouteFilter> filters(
      Optional<RouteFilter.RequireHttps> https, RouteFilter.@Nullable Hsts defaultHsts) {
    return Stream.of(
            Optional.of(sourceRanges)
                .filter(ranges -> !ranges.isEmpty())
                .map(
                    ranges ->
                        RouteFilter.of(
                            new RouteFilter.SourceRanges(
                                ranges.stream().map(Cidr::toString).toList()))),
            https.map(RouteFilter::of),
            Optional.ofNullable(hstsGiven ? hsts : defaultHsts).map(RouteFilter::of),
            Optional.of(new RouteFilter.Timeouts(responseMillis, tunnelMillis))
                .filter(unused -> responseMillis != null || tunnelMillis != null)
                .map(RouteFilter::of),
            cors().map(RouteFilter::of),
            Optional.ofNullable(redirect)
                .map(
                    to ->
                        RouteFilter.of(
                            new RouteFilter.Redirect(
                                redirectCode,
                                to.scheme(),
                                to.host(),
                                to.port(),
                                to.path(),
                                to.dropQuery(),
                                to.suffix()))),
            Optional.ofNullable(fixedResponse)
                .map(
                    fixed ->
                        RouteFilter.of(
                            new RouteFilter.FixedResponse(
                                fixed.status(), contentType, fixed.body()))),
            Optional.ofNullable(rewrite).map(RouteFilter::of),
            Optional.of(requestHeaders)
                .filter(changes -> !changes.equals(HeaderValues.NONE))
                .map(RouteFilter::requestHeaders),
            Optional.of(responseHeaders)
                .filter(changes -> !changes.equals(HeaderValues.NONE))
                .map(RouteFilter::responseHeaders))
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<RouteFilter.Cors> cors() {
    return Optional.of(
            new RouteFilter.Cors(
                corsOrigins, corsMethods, corsHeaders, corsExposed, corsCredentials, corsMaxAge))
        .filter(
            unused ->
                !corsOrigins.isEmpty()
                    && faults.stream()
                        .noneMatch(fault -> fault.annotation().ifInvalid() == IfInvalid.CORS_OFF));
  }

  private void checkCombinations(Ingress ingress) {
    Map<String, String> given = ingress.getMetadata().getAnnotations();
    BiConsumer<String, String> fault =
        (key, text) ->
            faults.add(
                new Fault(
                    OwnAnnotations.named(key),
                    OwnAnnotations.named(key).problem(ingress, given.getOrDefault(key, ""), text)));
    if (corsCredentials && corsOrigins.contains("*")) {
      corsCredentials = false;
      fault.accept(
          OwnAnnotations.CORS_CREDENTIALS,
          "would let every site act as a signed-in user, unless the origins are listed");
    }
    cors()
        .ifPresent(
            all ->
                FilterParser.parse(RouteFilter.of(all))
                    .orReport(
                        text -> {
                          corsOrigins = List.of();
                          fault.accept(OwnAnnotations.CORS_ORIGINS, "with its companions " + text);
                        }));
    if (conditions.size() + Math.min(methods.size(), 1) > RequestCondition.MAX_COUNT) {
      fault.accept(
          OwnAnnotations.CONDITIONS.stream().filter(given::containsKey).findFirst().orElseThrow(),
          "with its companions has more than " + RequestCondition.MAX_COUNT + " conditions");
    }
    if (serverName.isPresent() && !given.containsKey(OwnAnnotations.CA_SECRET)) {
      fault.accept(
          OwnAnnotations.SERVER_NAME, "cannot be verified without " + OwnAnnotations.CA_SECRET);
    }
    OwnAnnotations.NEEDS.forEach(
        (key, needed) -> {
          if (given.containsKey(key) && !given.containsKey(needed)) {
            warnings.add(
                Reason.NO_EFFECT.at(
                    ObjectField.annotation(ingress, key),
                    "it has no effect without " + needed,
                    "Add that, or remove this"));
          }
        });
    OwnAnnotations.OVERRIDDEN.forEach(
        (key, winner) -> {
          if (given.containsKey(key) && given.containsKey(winner)) {
            warnings.add(
                Reason.NO_EFFECT.at(
                    ObjectField.annotation(ingress, key),
                    winner + " overrides it",
                    "Remove one of the two"));
          }
        });
  }
}
