package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ForwardingFilters;
import dev.portico.api.ForwardingFilters.SessionCookie;
import dev.portico.api.ForwardingFilters.Step;
import dev.portico.api.HostPolicy;
import dev.portico.api.Listener;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.WeightedBackend;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.FilterLists;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.PatternPaths;
import dev.portico.routing.Regex;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.UrlPath;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fits an Ingress's translated rules to ingress-nginx's ways, and adds those that its annotations
 * imply.
 */
public final class NginxRules {
  private static final int MOVED = 301;

  private final NginxSettings settings;
  private final NginxSource source;

  /** The table's. */
  private final List<RouteFilter> filters;

  /** In the order of the Ingress's rules. */
  private final List<Host> hosts;

  public NginxRules(NginxSettings settings, List<RouteFilter> filters, List<Host> hosts) {
    this.settings = settings;
    this.source = settings.source;
    this.filters = filters;
    this.hosts = hosts;
  }

  public List<RouteRule> apply(List<RouteRule> rules) {
    List<RouteRule> all = new ArrayList<>();
    for (RouteRule rule : rules) {
      RouteMatch match = rule.matches().get(0);
      PathMatch path = PathMatch.parse(match).ifValid().orElseThrow();
      if (rule.origin() == null) {
        all.add(closing(rule));
      } else if (path.isChallenge()) {
        all.add(rule);
      } else {
        RouteRule fitted = fitted(rule, path);
        all.add(fitted);
        overTls(fitted).ifPresent(all::add);
        slashRedirect(match.host(), path).ifPresent(all::add);
      }
    }
    Set<String> routed =
        rules.stream().map(rule -> rule.matches().get(0).host()).collect(Collectors.toSet());
    hosts.forEach(host -> all.addAll(implied(host, routed.contains(host.name()))));
    return all.stream().distinct().toList();
  }

  /** Takes the host filters of Portico's own annotations, which win. */
  public @Nullable HostPolicy hostPolicy(List<RouteFilter> own) {
    List<RouteFilter> all = source.requested.forHosts();
    for (RouteFilter filter : own) {
      all = FilterLists.with(all, filter);
    }
    boolean patterns = settings.usesPatterns && source.config.isPresent();
    boolean tls = source.config.isPresent() && !source.ingress.getSpec().getTls().isEmpty();
    List<HostPolicy.Alias> aliases =
        hosts.stream()
            .filter(host -> !host.isAny())
            .limit(1)
            .flatMap(
                main ->
                    settings.aliases.stream()
                        .filter(alias -> !hosts.contains(alias))
                        .map(alias -> new HostPolicy.Alias(alias.name(), main.name())))
            .toList();
    return hosts.isEmpty() || (all.isEmpty() && aliases.isEmpty() && !patterns && !tls)
        ? null
        : new HostPolicy(hosts.stream().map(Host::name).toList(), all, patterns, tls, aliases);
  }

  /** Each host's connections go to the backend of its shortest path. */
  public List<RouteStream> streams(List<RouteRule> rules) {
    if (!settings.passesThrough) {
      return List.of();
    }
    if (Stream.concat(filters.stream(), source.requested.forHosts().stream())
        .anyMatch(RouteFilter::protectsByContent)) {
      source.requested.report(
          Reason.PROTECTION_NOT_ENFORCED.at(
              source.field("ssl-passthrough"),
              "connections that pass through cannot be authenticated here, so they are closed",
              "Leave authentication to the backend, or end TLS here with `"
                  + NginxAnnotations.PREFIX
                  + "backend-protocol: HTTPS`"));
      return hosts.stream()
          .filter(host -> !host.isAny())
          .map(host -> new RouteStream(Listener.HTTPS, host.name(), List.of(), null))
          .toList();
    }
    if (hosts.contains(Host.ANY)) {
      source.note(
          Reason.IGNORED_BY_NGINX,
          "ssl-passthrough",
          "it does not apply to a rule without a host, as in ingress-nginx");
    }
    return hosts.stream()
        .filter(host -> !host.isAny())
        .flatMap(
            host ->
                rules.stream()
                    .filter(
                        rule ->
                            rule.origin() != null
                                && rule.matches().get(0).host().equals(host.name())
                                && !rule.matches()
                                    .get(0)
                                    .path()
                                    .startsWith(RouteFilters.ACME_CHALLENGES))
                    .min(Comparator.comparingInt(rule -> rule.matches().get(0).path().length()))
                    .map(
                        rule ->
                            new RouteStream(
                                Listener.HTTPS, host.name(), rule.backends(), rule.origin()))
                    .stream())
        .toList();
  }

  /**
   * What stands in for a protected pattern that cannot be read must rank as high as that would
   * have.
   */
  private RouteRule closing(RouteRule rule) {
    if (!settings.usesPatterns
        || source.config.isEmpty()
        || !Reason.INVALID_PATH.code().equals(rule.unavailable())) {
      return rule;
    }
    int longest =
        NginxSource.pathsOf(source.ingress)
            .map(path -> requireNonNullElse(path.getPath(), ""))
            .filter(path -> NginxPatterns.ofPath(path).ifValid().isEmpty())
            .mapToInt(String::length)
            .max()
            .orElse(0);
    RouteMatch match = rule.matches().get(0);
    return RouteRule.unavailable(
        new RouteMatch(
            match.host(),
            match.pathType(),
            match.path(),
            List.of(),
            Math.min(longest, UrlPath.MAX_LENGTH)),
        Reason.INVALID_PATH.code(),
        null);
  }

  private RouteRule fitted(RouteRule rule, PathMatch path) {
    List<RouteFilter> own = new ArrayList<>();
    settings
        .rewriteTarget
        .filter(unused -> path.kind() != PathType.FALLBACK)
        .flatMap(target -> rewrite(target, path))
        .ifPresent(own::add);
    settings
        .backends()
        .cookie()
        .map(cookie -> withPath(cookie, path))
        .map(RouteFilter::of)
        .ifPresent(own::add);
    boolean noAuth = isUnder("no-auth-locations", path);
    boolean noRedirect = isUnder("no-tls-redirect-locations", path);
    if (!noAuth && !noRedirect) {
      return new RouteRule(rule.matches(), own, rule.backends(), rule.unavailable(), rule.origin());
    }
    Predicate<RouteFilter> lifted =
        filter ->
            source.requested.forRoutes().contains(filter)
                ? noAuth && (filter.basicAuth() != null || filter.externalAuth() != null)
                : noRedirect
                    && filter.requireHttps() != null
                    && settings.redirect().isPresent()
                    && filter.requireHttps().redirect();
    filters.stream()
        .filter(lifted.negate())
        .filter(
            filter -> filter.steps() == null || own.stream().allMatch(each -> each.steps() == null))
        .toList()
        .forEach(own::add);
    return new RouteRule(
        rule.matches(),
        own,
        rule.backends(),
        rule.unavailable(),
        rule.origin(),
        RouteRule.Role.STANDALONE);
  }

  private boolean isUnder(String key, PathMatch path) {
    return source
        .setting(key)
        .flatMap(text -> AnnotationValues.words(text).ifValid())
        .orElse(List.of())
        .stream()
        .anyMatch(path.path().value()::startsWith);
  }

  /** As in nginx, a group that the pattern lacks is empty. */
  private Optional<RouteFilter> rewrite(String target, PathMatch path) {
    if (path.text().equals(target) || path.text().equals(PatternPaths.fromStart(target))) {
      return Optional.empty();
    }
    int groups = path.pattern().map(Regex::groupCount).orElse(0);
    String plain =
        PathRewrite.GROUP
            .matcher(target)
            .replaceAll(
                group ->
                    Integer.parseInt(group.group(1)) > groups
                        ? ""
                        : Matcher.quoteReplacement(group.group()));
    Optional<UrlPath> whole =
        UrlPath.parse(plain).ifValid().filter(unused -> !plain.matches(".*\\$(?![1-9]).*"));
    if (whole.isPresent()) {
      return Optional.of(RouteFilter.of(new RouteFilter.PathChange(null, whole.get().value())));
    }
    Step step =
        SnippetSteps.rewriting(
            List.of(),
            path.pattern().or(() -> Regex.parse(".*").ifValid()).orElseThrow(),
            source.template(UrlPath.encodeNonAscii(target)).ifValid().orElseThrow(),
            Optional.of(302).filter(unused -> SnippetSteps.isUrl(target)));
    // It replaces the table's steps, which come first.
    return FilterLists.with(filters, RouteFilter.of(new ForwardingFilters.Steps(List.of(step))))
        .stream()
        .filter(filter -> filter.steps() != null)
        .findFirst();
  }

  /** A pattern is no path for a cookie, so that gets its whole segments. */
  private static SessionCookie withPath(SessionCookie cookie, PathMatch path) {
    String start = path.path().value();
    boolean literal = path.pattern().isEmpty() || path.text().equals(PatternPaths.fromStart(start));
    String own = literal ? start : start.substring(0, Math.max(1, start.lastIndexOf('/')));
    return new SessionCookie(
        cookie.name(),
        cookie.path().isEmpty() ? own : cookie.path(),
        cookie.domain(),
        cookie.sameSite(),
        cookie.secure(),
        cookie.maxAgeSeconds(),
        cookie.expiresSeconds());
  }

  /** For AUTO_HTTP. The load balancer sets that header itself. */
  private Optional<RouteRule> overTls(RouteRule rule) {
    if (!settings.backends().followsClient() || rule.backends().isEmpty()) {
      return Optional.empty();
    }
    RouteMatch.Condition https =
        new RouteMatch.Condition(
            null, new RouteMatch.Value("x-forwarded-proto", "https", null), null, null);
    return Optional.of(
        new RouteRule(
            rule.matches().stream()
                .map(
                    match ->
                        new RouteMatch(
                            match.host(),
                            match.pathType(),
                            match.path(),
                            Stream.concat(match.conditions().stream(), Stream.of(https)).toList(),
                            match.priority()))
                .toList(),
            rule.filters(),
            rule.backends().stream()
                .map(
                    each ->
                        new WeightedBackend(
                            each.service() == null ? null : each.service().speaking(Protocol.HTTPS),
                            each.weight()))
                .toList(),
            null,
            rule.origin(),
            rule.role()));
  }

  private Optional<RouteRule> slashRedirect(String host, PathMatch path) {
    boolean endsInSlash =
        path.kind() == PathType.BELOW
            || (path.kind() == PathType.EXACT && path.text().endsWith("/"));
    String stem = path.path().stem();
    return source
        .config
        .filter(unused -> endsInSlash && !stem.isEmpty() && !stem.contains("$"))
        .map(
            unused ->
                answering(
                    new RouteMatch(host, PathType.EXACT, stem),
                    List.of(
                        RouteFilter.of(
                            new RouteFilter.Redirect(
                                MOVED,
                                null,
                                null,
                                null,
                                new RouteFilter.PathChange(null, stem + "/"),
                                false,
                                null))),
                    "spec.rules",
                    RouteRule.Role.UNLESS_PATH_SERVED));
  }

  private List<RouteRule> implied(Host host, boolean hasRules) {
    List<RouteRule> rules = new ArrayList<>();
    if (!hasRules && settings.answers()) {
      rules.add(
          new RouteRule(
              List.of(new RouteMatch(host.name(), PathType.FALLBACK, "/")),
              List.of(),
              List.of(),
              null,
              "spec.rules"));
    }
    settings.locations.forEach(
        location ->
            rules.add(
                answering(
                    new RouteMatch(
                        host.name(),
                        location.path().kind(),
                        location.path().text(),
                        List.of(),
                        location.priority()),
                    location.filters(),
                    "metadata.annotations",
                    location.role())));
    settings
        .appRoot
        .flatMap(this::appRoot)
        .ifPresent(
            filter ->
                rules.add(
                    answering(
                        new RouteMatch(
                            host.name(),
                            PathType.EXACT,
                            "/",
                            List.of(),
                            2 * PatternPaths.AHEAD + 2),
                        List.of(filter),
                        source.field("app-root").path(),
                        RouteRule.Role.STANDALONE)));
    if (settings.redirectsTwin && !host.isAny() && !host.isWildcard()) {
      int code =
          requireNonNullElse(
              settings.requireHttps(false).redirectCode(), RouteFilters.DEFAULT_REDIRECT_CODE);
      Host.parse(
              host.name().startsWith("www.")
                  ? host.name().substring("www.".length())
                  : "www." + host)
          .ifValid()
          .filter(twin -> !hosts.contains(twin))
          .ifPresent(
              twin ->
                  rules.add(
                      answering(
                          new RouteMatch(twin.name(), PathType.PREFIX, "/"),
                          List.of(
                              RouteFilter.of(
                                  new RouteFilter.Redirect(
                                      code, null, host.name(), null, null, false, null))),
                          source.field("from-to-www-redirect").path(),
                          RouteRule.Role.UNLESS_HOST_SERVED)));
    }
    return rules;
  }

  private Optional<RouteFilter> appRoot(String path) {
    return AnnotationValues.redirect(path)
        .map(
            to ->
                RouteFilter.of(
                    new RouteFilter.Redirect(
                        302, null, null, null, to.path(), to.suffix() == null, to.suffix())))
        .orReport(
            fault ->
                source.requested.invalid(
                    source.field("app-root"),
                    IfInvalid.IGNORED,
                    ObjectField.quote(path) + " " + fault,
                    source.remedy("app-root", "/app")));
  }

  private static RouteRule answering(
      RouteMatch match, List<RouteFilter> filters, String origin, RouteRule.Role role) {
    return new RouteRule(List.of(match), filters, List.of(), null, origin, role);
  }
}
