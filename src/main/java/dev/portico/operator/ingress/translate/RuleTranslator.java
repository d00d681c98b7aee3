package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.WeightedBackend;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.operator.ingress.nginx.AnnotationReferences;
import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import dev.portico.operator.loadbalancer.classes.ProviderCapabilities;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver.Resolution;
import dev.portico.routing.Feature;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.RouteKey;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Translates spec.rules and spec.defaultBackend. */
public final class RuleTranslator {
  /** With the limit on a path's length, this keeps a RouteTable within etcd's size limit. */
  public static final int MAX_PATHS = 500;

  private final TranslationContext context;
  private final BackendTranslator backends;
  private final ForeignSettings foreign;
  private final RouteSettings settings;
  private final PlainHttp plainHttp;

  /** The restrictions that apply to every route. */
  private final RouteRestrictions ofIngress;

  private final Set<Host> closedHosts = new TreeSet<>();
  private final List<ClosedPath> closedRules = new ArrayList<>();
  private final Map<Host, Map<PathMatch, RouteRule>> rules = new TreeMap<>();
  private final Set<Host> hosts = new LinkedHashSet<>();
  private final Set<Host> withRefusedPath = new TreeSet<>();

  private record ClosedPath(Host host, PathMatch match, RouteRule rule) {}

  RuleTranslator(
      TranslationContext context,
      BackendTranslator backends,
      ForeignSettings foreign,
      PlainHttp plainHttp,
      RouteRestrictions ofIngress) {
    this.context = context;
    this.backends = backends;
    this.foreign = foreign;
    this.settings = context.settings();
    this.plainHttp = plainHttp;
    this.ofIngress = ofIngress;
  }

  /** Every Service that the Ingress names. */
  public static Set<ObjectKey> servicesOf(Ingress ingress) {
    return Stream.concat(
            Stream.concat(
                    backendsOf(ingress).map(IngressServiceBackend::getName),
                    OwnAnnotations.weightsOf(ingress).stream().map(RouteSettings.Weight::service))
                .map(ObjectKey.of(ingress)::sibling),
            AnnotationReferences.services(ingress))
        .collect(Collectors.toSet());
  }

  public static int pathCount(Ingress ingress) {
    return ingress.getSpec().getRules().stream().mapToInt(rule -> pathsOf(rule).size()).sum();
  }

  static Stream<IngressServiceBackend> backendsOf(Ingress ingress) {
    return Stream.concat(
            Stream.ofNullable(ingress.getSpec().getDefaultBackend()),
            ingress.getSpec().getRules().stream()
                .flatMap(rule -> pathsOf(rule).stream())
                .map(HTTPIngressPath::getBackend))
        .flatMap(backend -> Stream.ofNullable(backend.getService()));
  }

  /** The hosts of the Ingress's rules, unchecked. */
  public static Set<String> hostsOf(Ingress ingress) {
    List<IngressRule> given = ingress.getSpec().getRules();
    return given.isEmpty()
        ? Set.of(Host.ANY.name())
        : given.stream()
            .map(
                rule ->
                    requireNonNullElse(rule.getHost(), "").isEmpty()
                        ? Host.ANY.name()
                        : rule.getHost())
            .collect(Collectors.toSet());
  }

  List<RouteRule> translate() {
    addRules();
    // The sort is stable, and puts those last that give way to any other.
    closedRules.sort(Comparator.comparing(closed -> closed.rule().yields()));
    for (ClosedPath closed : closedRules) {
      rules
          .computeIfAbsent(closed.host(), unused -> new TreeMap<>())
          .putIfAbsent(closed.match(), closed.rule());
    }
    IngressBackend defaultBackend = context.ingress().getSpec().getDefaultBackend();
    if (defaultBackend != null) {
      ObjectField field = context.field("spec.defaultBackend");
      if (context.ingress().getSpec().getRules().isEmpty()
          || context.attachment().dedicatedTo() != null) {
        context.host("", field).ifPresent(hosts::add);
      }
      Optional<Resolution> resolution = resolve(defaultBackend, field);
      RouteRestrictions refusals =
          ofIngress.and(
              foreign.refusals(IngressPath.ofDefault(defaultBackend, protocolOf(resolution))));
      Optional<Problem> closure =
          refusals
              .closure()
              .or(() -> refusals.first(Effect.CONDITION))
              .or(() -> PathSyntax.lacksGroups("a default backend", field, context));
      for (Host host : hosts) {
        add(
            host,
            PathMatch.FALLBACK,
            defaultBackend,
            closure.map(Resolution::failed).or(() -> resolution),
            field);
        closeIfProtected(host, refusals);
      }
    }
    hosts.forEach(host -> closeIfProtected(host, ofIngress));
    if (ofIngress.has(Effect.REDIRECTS_ROOT)) {
      PathMatch root = new PathMatch(PathType.EXACT, UrlPath.ROOT);
      for (Host host : hosts) {
        rules
            .computeIfAbsent(host, unused -> new TreeMap<>())
            .put(root, closed(host, root, Reason.UNSUPPORTED_ANNOTATION));
      }
    }
    if (rules.isEmpty()
        && !context.nginx().servesWithoutPaths()
        && Problem.errors(context.problems()).isEmpty()) {
      context.report(
          Reason.NO_ROUTES.at(
              context.field("spec.rules"),
              "there is no path and no default backend, so nothing is routed",
              "Add one"));
    }
    return rules.values().stream().flatMap(ofHost -> ofHost.values().stream()).toList();
  }

  /** After {@link #translate}: the hosts that lost every path, other than ACME challenges. */
  List<String> unservedHosts() {
    return withRefusedPath.stream()
        .filter(
            host ->
                rules.getOrDefault(host, Map.of()).keySet().stream()
                    .allMatch(PathMatch::isChallenge))
        .map(Host::name)
        .toList();
  }

  /** After {@link #translate}, in the order of the rules. */
  List<Host> hosts() {
    return List.copyOf(hosts);
  }

  /** After {@link #translate}. */
  List<String> closedHosts() {
    return closedHosts.stream().map(Host::name).toList();
  }

  private void addRules() {
    List<IngressRule> given = context.ingress().getSpec().getRules();
    int room = MAX_PATHS;
    for (int r = 0; r < given.size(); r++) {
      ObjectField field = context.field("spec.rules").item(r);
      IngressRule rule = given.get(r);
      int count = pathsOf(rule).size();
      if (room > 0) {
        context.host(rule.getHost(), field.child("host")).ifPresent(hosts::add);
      }
      if (room == 0 || (room > 0 && count > room)) {
        pastLimit(room == 0 ? field : field.child("http.paths").item(room));
      }
      for (int p = 0; p < count; p++) {
        addPath(rule, p, field, p < room);
      }
      room -= Math.max(count, 1);
    }
  }

  private void pastLimit(ObjectField first) {
    context.report(
        Reason.LIMIT_EXCEEDED.at(
            first,
            "an Ingress may have "
                + MAX_PATHS
                + " paths, so this one and those after it are not served",
            "Move them to another Ingress"));
  }

  /** A protected path that is not served is closed, or a shorter, open rule would take it. */
  private void addPath(IngressRule rule, int index, ObjectField ruleField, boolean withinLimit) {
    HTTPIngressPath path = pathsOf(rule).get(index);
    ObjectField field = ruleField.child("http.paths").item(index);
    IngressPath written = IngressPath.of(path, Optional.empty());
    RouteRestrictions refusals = ofIngress.and(foreign.refusals(written));
    BooleanSupplier guarded =
        () ->
            context.protects()
                || refusals.protection().isPresent()
                || backends.isGuarded(path.getBackend(), field.child("backend"));
    if (!withinLimit && !guarded.getAsBoolean()) {
      return;
    }
    Host host = context.host(rule.getHost(), ruleField.child("host")).orElse(null);
    if (host == null) {
      return;
    }
    closeIfProtected(host, refusals);
    Optional<PathMatch> match =
        PathSyntax.parse(written, refusals.has(Effect.PATTERN), field.child("path"), context);
    if (match.isEmpty()) {
      withRefusedPath.add(host);
      closeAround(host, written.path(), guarded.getAsBoolean(), refusals);
    } else if (!withinLimit) {
      close(host, match.get(), Reason.LIMIT_EXCEEDED);
    } else if (refusals.has(Effect.CONDITION) && !match.get().isChallenge()) {
      addConditional(host, match.get(), guarded.getAsBoolean(), field);
    } else {
      add(
          host,
          match.get(),
          path.getBackend(),
          resolve(path, match.get(), field.child("backend")),
          field);
    }
  }

  /** In place of a path that cannot be read. */
  private void closeAround(Host host, String path, boolean guarded, RouteRestrictions refusals) {
    if (guarded) {
      ClosedPaths.around(path).forEach(each -> close(host, each, Reason.INVALID_PATH));
      if (!ProviderCapabilities.of(context.classSpec()).lacks(Feature.PATH_PATTERN)) {
        ClosedPaths.asPattern(path).ifPresent(each -> close(host, each, Reason.INVALID_PATH));
      }
    } else if (refusals.has(Effect.PATTERN, Effect.CONDITION)
        || context.nginx().usesPatterns()
        || settings.pathType().isPresent()
        || settings.hasFault(OwnAnnotations.PATH_MATCH)) {
      ClosedPaths.aroundOpen(path).forEach(each -> close(host, each, Reason.UNSUPPORTED_MATCH));
    } else if (plainHttp != PlainHttp.SERVE) {
      ClosedPaths.aroundOpen(path).forEach(each -> close(host, each, Reason.INVALID_PATH));
    }
  }

  /**
   * cert-manager adds its rule to an Ingress whatever that has been told, and the certificate waits
   * for it. With a rewrite, the rule would open the rest of its backend.
   */
  private Optional<Resolution> resolve(HTTPIngressPath path, PathMatch match, ObjectField backend) {
    Optional<Resolution> resolution =
        match.isChallenge()
            ? Optional.of(backends.resolve(path.getBackend(), backend))
            : resolve(path.getBackend(), backend);
    if (match.isChallenge() && !settings.rewrites()) {
      return resolution;
    }
    return ofIngress
        .and(foreign.refusals(IngressPath.of(path, protocolOf(resolution))))
        .closure()
        .map(Resolution::failed)
        .or(() -> resolution);
  }

  /** Empty where a filter answers, so that the Service need not exist. */
  private Optional<Resolution> resolve(IngressBackend backend, ObjectField field) {
    return context.answers() ? Optional.empty() : Optional.of(backends.resolve(backend, field));
  }

  /**
   * A rule with a condition usually stands beside one for the other requests, which goes on
   * serving. If it is protected, that other rule would let its requests in, so the paths are closed
   * with matches that outrank any other for the same paths.
   */
  private void addConditional(Host host, PathMatch match, boolean guarded, ObjectField field) {
    if (!guarded) {
      close(host, match, Reason.UNSUPPORTED_MATCH);
      return;
    }
    context.report(
        Reason.PROTECTION_NOT_ENFORCED.at(
            field,
            "it protects the requests that meet a condition, and Portico cannot tell those from the"
                + " others, so all answer 503",
            "Give the protected requests a path or a host of their own"));
    Reason reason = Reason.PROTECTION_NOT_ENFORCED;
    if (match.kind() != PathType.PREFIX && match.kind() != PathType.BELOW) {
      closeAhead(host, match);
    } else if (match.path().equals(UrlPath.ROOT)) {
      close(host, match, reason);
      closedHosts.add(host);
    } else if (ProviderCapabilities.of(context.classSpec()).lacks(Feature.PATH_PATTERN)) {
      closeAhead(host, new PathMatch(PathType.PREFIX, match.path()));
    } else {
      // Unlike a priority, these leave longer paths to their own rules.
      closeAhead(host, new PathMatch(PathType.EXACT, match.path()));
      close(host, new PathMatch(PathType.BELOW, match.path()), reason);
      ClosedPaths.below(match.path()).ifPresent(pattern -> close(host, pattern, reason));
    }
  }

  private void closeAhead(Host host, PathMatch match) {
    RouteMatch ahead = new RouteMatch(host.name(), match.kind(), match.text(), List.of(), 1);
    closedRules.add(
        new ClosedPath(
            host,
            match,
            RouteRule.unavailable(ahead, Reason.PROTECTION_NOT_ENFORCED.code(), null)));
  }

  /** A Service that is missing says nothing, so an annotation for its protocol is not met. */
  private static Optional<Protocol> protocolOf(Optional<Resolution> resolution) {
    return Optional.of(
        resolution
            .flatMap(Resolution::backend)
            .map(ServiceBackend::protocol)
            .orElse(Protocol.HTTP));
  }

  private void closeIfProtected(Host host, RouteRestrictions refusals) {
    if (refusals.has(Effect.PROTECTS_HOST)) {
      closedHosts.add(host);
    }
  }

  private void close(Host host, PathMatch match, Reason reason) {
    closedRules.add(new ClosedPath(host, match, closed(host, match, reason)));
  }

  private static RouteRule closed(Host host, PathMatch match, Reason reason) {
    return RouteRule.unavailable(
        new RouteMatch(host.name(), match.kind(), match.text()), reason.code(), null);
  }

  private void add(
      Host host,
      PathMatch match,
      IngressBackend backend,
      Optional<Resolution> resolution,
      ObjectField field) {
    RouteRule rule = rule(host, match, backend, resolution, field.path());
    rule.matches()
        .forEach(
            each ->
                context.origins().putIfAbsent(RouteKey.paths(context.attachment(), each), field));
    RouteRule earlier =
        rules.computeIfAbsent(host, unused -> new TreeMap<>()).putIfAbsent(match, rule);
    if (earlier != null && !earlier.actsLike(rule)) {
      Reason reason =
          context.classSpec().ingressNginx() == null ? Reason.PATH_TAKEN : Reason.IGNORED_BY_NGINX;
      context.report(
          reason.at(
              field,
              match + " of " + host.describe() + " is served by " + earlier.origin(),
              "Remove one of the two"));
    }
  }

  /** A challenge goes to its solver, whatever the Ingress asks of its other requests. */
  private RouteRule rule(
      Host host,
      PathMatch match,
      IngressBackend backend,
      Optional<Resolution> resolution,
      String origin) {
    List<RouteMatch> matches =
        match.isChallenge()
            ? List.of(new RouteMatch(host.name(), match.kind(), match.text()))
            : settings.matches(host, match);
    if (resolution.isEmpty()) {
      return new RouteRule(matches, List.of(), List.of(), null, origin);
    }
    Optional<Problem> failure =
        resolution.get().problem().filter(unused -> resolution.get().backend().isEmpty());
    // The other Services go on serving their shares while the path's own is missing.
    boolean closed =
        failure
            .filter(problem -> !problem.condition().equals(ConditionTypes.BACKENDS_RESOLVED))
            .isPresent();
    List<WeightedBackend> weighted =
        closed || match.isChallenge() ? List.of() : backends.weighted(backend);
    if (!weighted.isEmpty()) {
      return new RouteRule(matches, List.of(), weighted, null, origin);
    }
    return new RouteRule(
        matches,
        List.of(),
        resolution.get().backend().stream()
            .map(service -> new WeightedBackend(service, 1))
            .toList(),
        failure.map(Problem::reason).orElse(null),
        origin);
  }

  private static List<HTTPIngressPath> pathsOf(IngressRule rule) {
    return rule.getHttp() == null ? List.of() : rule.getHttp().getPaths();
  }
}
