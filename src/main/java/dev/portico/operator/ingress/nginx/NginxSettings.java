package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ForwardingFilters;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteFilter;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.RequestedFilters;
import dev.portico.operator.ingress.nginx.NginxAnnotations.Fate;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.KubectlCommands;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Feature;
import dev.portico.routing.Host;
import dev.portico.routing.Regex;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.Template;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** What an Ingress's annotations for ingress-nginx, and its class's ingressNginx, ask for. */
public final class NginxSettings {
  /** When plain HTTP is redirected. */
  public enum Redirect {
    NEVER,
    WITH_TLS,
    ALWAYS
  }

  private static final int MAX_ALIASES = 64;

  final NginxSource source;
  final List<Snippet.Location> locations = new ArrayList<>();
  Optional<String> rewriteTarget = Optional.empty();
  Optional<String> appRoot = Optional.empty();
  List<Host> aliases = List.of();
  boolean redirectsTwin;
  boolean passesThrough;
  boolean usesPatterns;

  private final NginxBackends backends;

  private final List<Snippet> snippets = new ArrayList<>();
  private Optional<Redirect> redirect = Optional.empty();
  private boolean dropsSlash;
  private boolean canary;
  private boolean answers;
  private boolean any;

  private NginxSettings(NginxSource source) {
    this.source = source;
    backends = new NginxBackends(source);
  }

  public static NginxSettings of(
      Ingress ingress, LoadBalancerClassSpec classSpec, ClusterView cluster) {
    NginxSettings settings = new NginxSettings(new NginxSource(ingress, classSpec, cluster));
    if (classSpec.ingressNginx() != null
        || ingress.getMetadata().getAnnotations().keySet().stream()
            .anyMatch(key -> key.startsWith(NginxAnnotations.PREFIX))) {
      settings.canary =
          settings
              .source
              .strict("canary", AnnotationValues::bool, IfInvalid.NOT_SERVED, "true")
              .orElse(false);
      if (settings.canary) {
        settings.readCanary();
      } else {
        settings.read();
      }
      settings.reportUnread();
    }
    return settings;
  }

  public RequestedFilters requested() {
    return source.requested;
  }

  public NginxBackends backends() {
    return backends;
  }

  /** Whether the annotation has been acted on or reported. */
  public boolean covers(String key) {
    return key.startsWith(NginxAnnotations.PREFIX)
        && source.wasRead(key.substring(NginxAnnotations.PREFIX.length()));
  }

  public boolean isCanary() {
    return canary;
  }

  /** Whether no backend gets the requests. */
  public boolean answers() {
    return answers;
  }

  /** Whether it does something for a host that has no paths. */
  public boolean servesWithoutPaths() {
    return answers
        || redirectsTwin
        || appRoot.isPresent()
        || !locations.isEmpty()
        || !aliases.isEmpty()
        || !source.requested.forHosts().isEmpty();
  }

  public boolean isSatisfiedByAny() {
    return any;
  }

  /** Empty where the class's own defaults decide. */
  public Optional<Redirect> redirect() {
    return redirect;
  }

  /** As in ingress-nginx, its default leaves the rules without a host alone. */
  public boolean sparesCatchAll() {
    return source.config.isPresent()
        && !source.has("ssl-redirect")
        && source.ingress.getSpec().getRules().stream()
            .anyMatch(rule -> requireNonNullElse(rule.getHost(), "").isEmpty());
  }

  /** For a redirect to HTTPS that {@link #redirect} asks for. */
  public RouteFilter.RequireHttps requireHttps(boolean onlyWithTls) {
    Integer code =
        source
            .setting("http-redirect-code")
            .flatMap(text -> AnnotationValues.number(text, 301, 308).ifValid())
            .orElse(null);
    return new RouteFilter.RequireHttps(
        true, code, onlyWithTls ? true : null, dropsSlash ? true : null);
  }

  public Optional<RouteFilter.Hsts> defaultHsts() {
    return source.config.flatMap(NginxClassSettings::hsts);
  }

  /** Whether every path is a pattern. */
  public boolean usesPatterns() {
    return usesPatterns;
  }

  /** Whether a path with a pattern's syntax is one, though nothing on this Ingress says so. */
  public boolean infersPatterns() {
    return canary || source.config.isPresent();
  }

  public static Parsed<Regex> pattern(String path) {
    return NginxPatterns.ofPath(path);
  }

  private void read() {
    source.config.ifPresent(config -> new NginxClassSettings(source, config).read());
    readPaths();
    readHosts();
    readRedirect();
    new NginxAccess(source).read();
    source.config.ifPresent(this::readSnippets);
    new NginxExternalAuth(source)
        .read(snippets.stream().flatMap(snippet -> snippet.copied.stream()).toList());
    any =
        !source.isOverridden(List.of(OwnAccess.SATISFY), "satisfy")
            && source
                .lenient(
                    "satisfy",
                    text -> AnnotationValues.oneOf(text, Map.of("any", true, "all", false)),
                    "any")
                .orElse(false);
    boolean redirects =
        new NginxResponses(source)
            .read(snippets.stream().anyMatch(snippet -> snippet.passesErrorsOn));
    // Connections that pass through meet no step, and need their backend.
    answers = !passesThrough && (redirects || answersAll());
    backends.read(
        snippets,
        rewriteTarget.isPresent()
            || Stream.of(OwnAnnotations.REWRITE_PATH, OwnAnnotations.REWRITE_PREFIX)
                .anyMatch(source.ingress.getMetadata().getAnnotations()::containsKey));
  }

  private boolean answersAll() {
    return Stream.of(source.requested.forHosts(), source.requested.forRoutes())
        .flatMap(filters -> RouteFilters.parse(filters).ifValid().stream())
        .anyMatch(filters -> filters.stepForAll().isPresent() || filters.deniesAll());
  }

  private void readCanary() {
    source.dropDefaults(name -> !name.equals("service-upstream"));
    usesPatterns = source.isOn("use-regex");
    Optional<String> header = source.text("canary-by-header");
    Optional<String> pattern =
        header.flatMap(
            unused ->
                source
                    .text("canary-by-header-value")
                    .map(NginxPatterns::exactly)
                    .or(
                        () ->
                            source
                                .strict(
                                    "canary-by-header-pattern",
                                    text -> NginxPatterns.searching(text, false),
                                    IfInvalid.NOT_SERVED,
                                    "^(one|other)$")
                                .map(Regex::text)));
    Function<String, Optional<Integer>> number =
        name ->
            source.lenient(name, text -> AnnotationValues.number(text, 0, Integer.MAX_VALUE), "10");
    source.add(
        "canary",
        new ForwardingFilters.Canary(
            header.orElse(null),
            pattern.orElse(null),
            source.text("canary-by-cookie").orElse(null),
            number.apply("canary-weight").orElse(0),
            source
                .lenient(
                    "canary-weight-total",
                    text -> AnnotationValues.number(text, 100, Integer.MAX_VALUE),
                    "1000")
                .orElse(100),
            !source.text("affinity-canary-behavior").equals(Optional.of("legacy"))),
        IfInvalid.NOT_SERVED);
    backends.readBalancing();
    if (!source.ingress.getSpec().getTls().isEmpty()) {
      source.requested.report(
          Reason.IGNORED_BY_NGINX.at(
              ObjectField.of(source.ingress, "spec.tls"),
              "a canary's host has the main Ingress's certificate, as in ingress-nginx",
              ""));
    }
  }

  private void readPaths() {
    if (!source.isOverridden(
        List.of(OwnAnnotations.REWRITE_PATH, OwnAnnotations.REWRITE_PREFIX), "rewrite-target")) {
      rewriteTarget =
          source.strict(
              "rewrite-target",
              text ->
                  source
                      .template(UrlPath.encodeNonAscii(text))
                      .flatMap(Template::parse)
                      .map(unused -> text),
              IfInvalid.MISROUTES,
              "/$2");
    }
    boolean rewrites =
        rewriteTarget.isPresent()
            && NginxSource.pathsOf(source.ingress)
                .map(
                    path -> requireNonNullElse(path.getPath(), "").isEmpty() ? "/" : path.getPath())
                .anyMatch(
                    path ->
                        !path.equals(rewriteTarget.get())
                            && !path.startsWith(RouteFilters.ACME_CHALLENGES));
    usesPatterns =
        !source.isOverridden(List.of(OwnAnnotations.PATH_MATCH), "use-regex")
            && (source.isOn("use-regex") || rewrites);
    ObjectField field = source.field(source.has("use-regex") ? "use-regex" : "rewrite-target");
    List.of(Feature.PATH_PATTERN, Feature.LONG_PATH_PATTERN)
        .forEach(feature -> source.requested.asks(feature, field));
    List.of(Feature.FULL_REWRITE, Feature.REWRITE_GROUPS, Feature.STEPS)
        .forEach(
            feature ->
                rewriteTarget.ifPresent(
                    unused -> source.requested.asks(feature, source.field("rewrite-target"))));
    if (!rewrites) {
      rewriteTarget = Optional.empty();
    }
  }

  private void readHosts() {
    appRoot =
        source
            .lenient(
                "app-root",
                text ->
                    new Parsed.Valid<>(text)
                        .require(path -> path.startsWith("/"), "does not begin with /"),
                "/app")
            .filter(path -> !path.equals("/"));
    redirectsTwin = source.isOn("from-to-www-redirect");
    source.requested.asks(Feature.ALIASES, source.field("server-alias"));
    aliases =
        source
            .strict(
                "server-alias",
                text ->
                    AnnotationValues.words(text)
                        .require(
                            names -> names.size() <= MAX_ALIASES,
                            "has more than " + MAX_ALIASES + " names, so none is served"),
                IfInvalid.IGNORED,
                "www.example.com")
            .orElse(List.of())
            .stream()
            .flatMap(
                name ->
                    Host.parse(name.toLowerCase(Locale.ROOT))
                        .require(host -> !host.isAny(), "")
                        .orReport(
                            fault ->
                                source.requested.report(
                                    Reason.UNSUPPORTED_ANNOTATION.at(
                                        source.field("server-alias"),
                                        ObjectField.quote(name)
                                            + " is neither a name nor a wildcard for one label, and"
                                            + " a pattern cannot be claimed as a host, so it is not"
                                            + " served",
                                        source.remedy(
                                            "server-alias", "www.example.com, *.example.org"))))
                        .stream())
            .toList();
    // In a cloud it is left to close the host.
    if (source.classSpec.gcp() == null
        && source
            .strict("ssl-passthrough", AnnotationValues::bool, IfInvalid.PROTECTS_HOST, "true")
            .orElse(false)) {
      passesThrough = source.config.map(config -> config.settings().sslPassthrough()).orElse(true);
      if (!passesThrough) {
        source.note(
            Reason.IGNORED_BY_NGINX,
            "ssl-passthrough",
            "the class has sslPassthrough false, so TLS ends here, as in ingress-nginx without its"
                + " flag");
      }
    }
  }

  private void readRedirect() {
    if (source.isOverridden(
        List.of(OwnAnnotations.HTTPS_REDIRECT),
        "(force-)?ssl-redirect",
        "preserve-trailing-slash")) {
      return;
    }
    // A value that cannot be read must not leave plain HTTP open.
    Function<String, Optional<Boolean>> wanted =
        name ->
            source
                .text(name)
                .map(
                    text ->
                        AnnotationValues.bool(text)
                            .orReport(
                                fault ->
                                    source.requested.report(
                                        Reason.NO_EFFECT.at(
                                            source.field(name),
                                            ObjectField.quote(text)
                                                + " "
                                                + fault
                                                + ", so it counts as true",
                                            source.remedy(name, "false"))))
                            .orElse(true));
    boolean forced = wanted.apply("force-ssl-redirect").orElse(false);
    boolean byDefault =
        source.config.isPresent() && source.classSpec.defaultsOrNone().httpsRedirect() == null;
    Optional<Boolean> withTls =
        wanted.apply("ssl-redirect").or(() -> Optional.of(true).filter(unused -> byDefault));
    redirect =
        forced
            ? Optional.of(Redirect.ALWAYS)
            : withTls.map(on -> on ? Redirect.WITH_TLS : Redirect.NEVER);
    dropsSlash = !source.isOn("preserve-trailing-slash") && source.config.isPresent();
  }

  private void readSnippets(ControllerConfig config) {
    config
        .get("server-snippet")
        .ifPresent(
            text -> readSnippet(text, config.field("server-snippet"), SnippetReader.Scope.SERVER));
    source
        .text("server-snippet")
        .ifPresent(
            text -> readSnippet(text, source.field("server-snippet"), SnippetReader.Scope.SERVER));
    source
        .text("configuration-snippet")
        .ifPresent(
            text ->
                readSnippet(
                    text, source.field("configuration-snippet"), SnippetReader.Scope.LOCATION));
    config
        .get("location-snippet")
        .ifPresent(
            text ->
                readSnippet(text, config.field("location-snippet"), SnippetReader.Scope.LOCATION));
  }

  private void readSnippet(String text, ObjectField field, SnippetReader.Scope scope) {
    new SnippetReader(source, field, scope)
        .read(text)
        .ifPresent(
            snippet -> {
              for (RouteFilter filter : snippet.filters) {
                if (scope == SnippetReader.Scope.SERVER) {
                  source.requested.addForHosts(field, filter, IfInvalid.PROTECTS_HOST);
                } else {
                  source.requested.add(field, filter, IfInvalid.PROTECTS);
                }
              }
              locations.addAll(snippet.locations);
              snippets.add(snippet);
            });
  }

  /**
   * What closes routes, and what ingress-nginx does not know, is left to the table of other
   * controllers' annotations.
   */
  private void reportUnread() {
    for (String name : source.unread()) {
      NginxAnnotations.Row row = NginxAnnotations.named(name).orElse(null);
      if (row == null || (!canary && closes(name, row))) {
        continue;
      }
      if (canary) {
        source.note(
            Reason.IGNORED_BY_NGINX,
            name,
            "a canary has the main Ingress's settings, as in ingress-nginx");
      } else if (row.fate() == Fate.MET) {
        source.note(Reason.MET_OTHERWISE, name, row.meaning());
      } else if (row.fate() != Fate.LACKING) {
        source.note(
            Reason.IGNORED_BY_NGINX,
            name,
            "with this Ingress's other annotations it has no effect, as in ingress-nginx");
      } else if (!asksForNothing(name, row)) {
        source.requested.report(
            Reason.NO_EFFECT.at(
                source.field(name),
                row.meaning(),
                KubectlCommands.dropAnnotation(source.ingress, NginxAnnotations.PREFIX + name)));
      }
    }
  }

  private boolean closes(String name, NginxAnnotations.Row row) {
    return row.fate() == Fate.CLOSES
        || name.equals("ssl-passthrough")
        || (name.endsWith("-snippet") && source.config.isEmpty());
  }

  private boolean asksForNothing(String name, NginxAnnotations.Row row) {
    String nothing =
        name.equals("enable-access-log")
            ? String.valueOf(
                source.classSpec.haproxy() == null || source.classSpec.haproxy().accessLog())
            : row.example();
    return source
        .text(name)
        .map(
            value ->
                value.equalsIgnoreCase(nothing)
                    || (name.equals("proxy-redirect-from") && value.equals("default")))
        .orElse(true);
  }
}
