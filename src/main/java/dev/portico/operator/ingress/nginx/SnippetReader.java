package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AccessFilters;
import dev.portico.api.AccessFilters.CopiedHeader;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.ForwardingFilters.Check;
import dev.portico.api.ForwardingFilters.Step;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.FilterLists;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Phrases;
import dev.portico.problem.Reason;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.FilterParser;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PatternPaths;
import dev.portico.routing.ProtectionWaivers;
import dev.portico.routing.UrlPath;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads the common idioms of snippets into filters. No text is passed on, and one directive that is
 * not understood closes the routes.
 */
final class SnippetReader {
  /** Where nginx would have put the text. */
  enum Scope {
    SERVER,
    LOCATION,
    AUTH
  }

  /** What they ask for is so anyway, or changes nothing that a client or a backend relies on. */
  private static final Pattern MET =
      Pattern.compile(
          "(server_tokens|access_log|error_log|log_not_found|rewrite_log|tcp_nodelay|tcp_nopush|sendfile|chunked_transfer_encoding|keepalive_(timeout|requests)|send_timeout"
              + "|(proxy|grpc)_(buffering|request_buffering|buffer_size|buffers|busy_buffers_size|max_temp_file_size|http_version|connect_timeout|send_timeout|next_upstream\\w*|socket_keepalive)|client_(body_buffer_size|header_buffer_size|body_timeout|header_timeout)|large_client_header_buffers|proxy_(cache_bypass|no_cache|pass_header))"
              + " .*|(proxy_redirect|proxy_cache|gzip|brotli|expires|proxy_intercept_errors|proxy_ssl_verify)"
              + " off|proxy_pass_request_(headers|body) on|(?i)(proxy|grpc)_set_header (upgrade"
              + " \\$http_upgrade|connection"
              + " (upgrade|keep-alive|\\$connection_upgrade|\\$http_connection|)|x-forwarded-for"
              + " \\$proxy_add_x_forwarded_for)");

  /** A location that answers by itself has none of these to turn off. */
  private static final Pattern MET_IN_LOCATION =
      Pattern.compile(
          "(auth_basic|auth_request|modsecurity|enable_modsecurity) off|allow all|satisfy any");

  private static final Pattern FROM_AUTH = Pattern.compile("\\$upstream_http_(\\w+)");
  private static final Pattern EXPIRES = Pattern.compile("(\\d{1,8})([smhdwMy]?)");
  private static final Map<String, Integer> SECONDS =
      Map.of(
          "",
          1,
          "s",
          1,
          "m",
          60,
          "h",
          3600,
          "d",
          86_400,
          "w",
          604_800,
          "M",
          2_592_000,
          "y",
          31_536_000);
  private static final int TEN_YEARS = 315_360_000;

  private final NginxSource source;
  private final ObjectField field;
  private final Scope scope;
  private final SnippetSteps steps;

  /** From a variable to the header of the auth service's answer that it holds. */
  private final Map<String, String> authVariables = new HashMap<>();

  /** The first that was not understood, if it is within a block. */
  private Optional<Directive> culprit = Optional.empty();

  SnippetReader(NginxSource source, ObjectField field, Scope scope) {
    this.source = source;
    this.field = field;
    this.scope = scope;
    steps = new SnippetSteps(source, scope == Scope.LOCATION);
  }

  /** Empty once it has closed the routes. */
  Optional<Snippet> read(String text) {
    Optional<Snippet> result = Directive.parse(text).flatMap(this::readAll).orReport(this::close);
    result
        .filter(snippet -> !snippet.met.isEmpty())
        .ifPresent(
            snippet ->
                source.requested.report(
                    Reason.MET_OTHERWISE.at(
                        field,
                        "nothing needs doing here for "
                            + Phrases.some(
                                snippet.met.stream()
                                    .map(each -> ObjectField.quote(each.toString()))
                                    .distinct()
                                    .toList(),
                                5),
                        "")));
    return result;
  }

  private void close(String fault) {
    String key =
        field.kind().equals("Ingress")
            ? field.key()
            : NginxAnnotations.PREFIX
                + (scope == Scope.SERVER ? "server-snippet" : "configuration-snippet");
    source.requested.fault(
        scope == Scope.SERVER ? IfInvalid.PROTECTS_HOST : IfInvalid.PROTECTS,
        ProtectionWaivers.judge(
            Reason.PROTECTION_NOT_ENFORCED,
            field,
            key,
            "it "
                + fault
                + ", and it may control access"
                + (scope == Scope.SERVER ? " to the whole host" : ""),
            "Replace that with an annotation, or let the backend do it",
            source.classSpec));
  }

  private Parsed<Snippet> readAll(List<Directive> directives) {
    Snippet snippet = new Snippet();
    for (Directive directive : directives) {
      if (!apply(directive, snippet, false)) {
        return notUnderstood(culprit.orElse(directive));
      }
    }
    if (snippet.deniesAll) {
      snippet.filters.add(
          RouteFilter.of(
              snippet.allowed.isEmpty()
                  ? refusal()
                  : new RouteFilter.SourceRanges(snippet.allowed)));
    }
    return new Parsed.Valid<>(snippet);
  }

  private static Parsed<Snippet> notUnderstood(Directive directive) {
    return new Parsed.Invalid<>(
        "has the directive "
            + ObjectField.quote(directive.toString())
            + ", which Portico does not understand");
  }

  private static ForwardingFilters.Steps refusal() {
    return new ForwardingFilters.Steps(List.of(new Step(List.of(), 403, null, null)));
  }

  /** Returns whether it was understood. */
  private boolean apply(Directive directive, Snippet into, boolean inLocation) {
    String text = directive.toString();
    if (directive.block().isEmpty()
        && (MET.matcher(text).matches()
            || (inLocation && MET_IN_LOCATION.matcher(text).matches()))) {
      return into.met.add(directive);
    }
    if (scope == Scope.AUTH) {
      return directive.name().equals("proxy_set_header")
          && directive.takes(2, 2)
          && header(directive.arguments().get(0), directive.arguments().get(1))
              .map(into.authHeaders::add)
              .isPresent();
    }
    return switch (directive.name()) {
      case "if" -> conditional(directive, into);
      case "location" -> !inLocation && location(directive, into);
      case "return", "rewrite" -> step(directive, List.of(), into);
      case "internal" ->
          inLocation
              && step(new Directive("return", List.of("404"), Optional.empty()), List.of(), into);
      case "allow", "deny" -> directive.takes(1, 1) && range(directive, into);
      default ->
          directive.block().isEmpty()
              && !directive.arguments().isEmpty()
              && (responseHeaders(directive, into) || (!inLocation && forwarding(directive, into)));
    };
  }

  private boolean add(Snippet into, RouteFilter filter) {
    return FilterParser.parse(filter).ifValid().isPresent() && into.filters.add(filter);
  }

  private boolean step(Directive directive, List<Check> when, Snippet into) {
    return steps
        .read(directive, when, into.contentType)
        .filter(step -> add(into, RouteFilter.of(new ForwardingFilters.Steps(List.of(step)))))
        .isPresent();
  }

  private boolean conditional(Directive directive, Snippet into) {
    Optional<Check> check = steps.condition(directive.arguments());
    if (check.isEmpty() || directive.block().isEmpty()) {
      return false;
    }
    List<Check> when = List.of(check.get());
    Snippet inner = new Snippet();
    // Its headers hold for its own answer too, wherever they stand.
    List<Directive> rest =
        directive.block().get().stream()
            .filter(
                each ->
                    !(each.block().isEmpty()
                        && !each.arguments().isEmpty()
                        && responseHeaders(each, inner)))
            .toList();
    inner.filters.forEach(
        headers ->
            into.filters.add(
                RouteFilter.of(
                    new ForwardingFilters.Steps(
                        List.of(
                            new Step(
                                when,
                                null,
                                null,
                                null,
                                headers.responseHeaders(),
                                headers.successHeaders()))))));
    into.met.addAll(inner.met);
    return all(
        rest,
        each ->
            MET.matcher(each.toString()).matches() ? into.met.add(each) : step(each, when, into));
  }

  private boolean all(List<Directive> block, Predicate<Directive> understood) {
    Optional<Directive> first = block.stream().filter(understood.negate()).findFirst();
    culprit = culprit.or(() -> first);
    return first.isEmpty();
  }

  /** The first rule that matches counts, so a range can be denied only before any is allowed. */
  private boolean range(Directive directive, Snippet into) {
    String range = directive.arguments().get(0);
    if (into.deniesAll) {
      return into.met.add(directive);
    }
    if (directive.name().equals("allow")) {
      return range.equals("all")
          ? into.allowed.addAll(List.of("0.0.0.0/0", "::/0"))
          : Cidr.parse(range).ifValid().isPresent() && into.allowed.add(range);
    }
    into.deniesAll = range.equals("all");
    // Beside the Ingress's own ranges, or with satisfy, it would depend on the order of the two.
    return into.deniesAll
        ? scope == Scope.SERVER
            || into.allowed.isEmpty()
            || source.requested.forRoutes().stream()
                .allMatch(filter -> filter.sourceRanges() == null)
        : into.allowed.isEmpty()
            && add(into, RouteFilter.of(new AccessFilters.DeniedRanges(List.of(range))));
  }

  /** Only one that answers every request itself. Any other would need a backend. */
  private boolean location(Directive directive, Snippet into) {
    Snippet inner = new Snippet();
    List<Directive> block = directive.block().orElse(List.of());
    // The type holds for the whole block, wherever it stands.
    if (!all(
        block.stream()
            .sorted(Comparator.comparing(each -> !each.name().equals("default_type")))
            .toList(),
        each -> apply(each, inner, true))) {
      return false;
    }
    boolean returns =
        block.stream()
            .anyMatch(each -> each.name().equals("return") || each.name().equals("internal"));
    if (!returns && !(inner.deniesAll && inner.allowed.isEmpty())) {
      return false;
    }
    into.met.addAll(inner.met);
    List<RouteFilter> filters = List.of();
    for (RouteFilter filter :
        Stream.concat(
                inner.filters.stream(),
                Stream.of(RouteFilter.of(refusal())).filter(unused -> !returns))
            .toList()) {
      filters = FilterLists.with(filters, filter);
    }
    List<RouteFilter> joined = filters;
    int rank = 2 * PatternPaths.AHEAD - into.locations.size();
    return Parsed.all(joined, FilterParser::parse)
        .ifValid()
        .flatMap(unused -> path(directive.arguments()))
        .map(
            path ->
                into.locations.add(
                    new Snippet.Location(
                        path,
                        switch (path.kind()) {
                          case EXACT -> 2 * PatternPaths.AHEAD + 1;
                          case PATTERN -> rank;
                          default -> null;
                        },
                        joined)))
        .isPresent();
  }

  private static Optional<PathMatch> path(List<String> words) {
    Matcher parts = Pattern.compile("(=|~\\*?|\\^~)? ?(.+)").matcher(String.join(" ", words));
    if (words.size() > 2 || !parts.matches()) {
      return Optional.empty();
    }
    String modifier = requireNonNullElse(parts.group(1), "");
    return modifier.startsWith("~")
        ? NginxPatterns.searching(parts.group(2), modifier.endsWith("*"))
            .ifValid()
            .map(PathMatch::of)
        : UrlPath.parse(parts.group(2))
            .ifValid()
            .map(
                path ->
                    new PathMatch(
                        modifier.equals("=") ? PathType.EXACT : PathType.STRING_PREFIX, path));
  }

  private boolean responseHeaders(Directive directive, Snippet into) {
    List<String> words = directive.arguments();
    return switch (directive.name()) {
      case "more_set_headers" ->
          words.stream()
              .allMatch(
                  word ->
                      line(word)
                          .filter(
                              header ->
                                  add(
                                      into,
                                      RouteFilter.responseHeaders(
                                          NginxHeaders.setting(List.of(header)))))
                          .isPresent());
      case "more_clear_headers", "proxy_hide_header" ->
          words.stream()
              .allMatch(
                  word ->
                      add(
                          into,
                          RouteFilter.responseHeaders(
                              NginxHeaders.setting(word.replaceFirst(":\\s*$", ""), ""))));
      case "add_header" -> directive.takes(2, 3) && addHeader(directive, into);
      case "expires" -> directive.takes(1, 1) && expires(words.get(0), into);
      case "default_type" -> {
        into.contentType = words.get(0);
        yield directive.takes(1, 1);
      }
      default -> false;
    };
  }

  private boolean addHeader(Directive directive, Snippet into) {
    List<String> words = directive.arguments();
    if (words.get(1).isEmpty()
        || words.get(0).equalsIgnoreCase("content-length")
        || "set-cookie".equals(authVariables.get(words.get(1)))) {
      return into.met.add(directive);
    }
    boolean always = words.size() == 3;
    return (!always || words.get(2).equals("always"))
        && header(words.get(0), words.get(1))
            .map(
                header ->
                    header.name().equalsIgnoreCase("content-type")
                        ? NginxHeaders.setting(List.of(header))
                        : NginxHeaders.adding(header.name(), header.value()))
            .filter(
                changes ->
                    add(
                        into,
                        always
                            ? RouteFilter.responseHeaders(changes)
                            : RouteFilter.successHeaders(changes)))
            .isPresent();
  }

  private boolean expires(String time, Snippet into) {
    Matcher parts =
        EXPIRES.matcher(time.equals("max") ? Integer.toString(TEN_YEARS / 60) + "m" : time);
    boolean never = time.equals("epoch") || time.matches("-\\d+\\w?");
    if (!never && !parts.matches()) {
      return false;
    }
    long seconds =
        never
            ? 0
            : Math.min(
                TEN_YEARS,
                Long.parseLong(parts.group(1)) * SECONDS.getOrDefault(parts.group(2), 1));
    return add(
        into,
        RouteFilter.successHeaders(
            NginxHeaders.setting(
                List.of(
                    new Header("Cache-Control", never ? "no-cache" : "max-age=" + seconds),
                    new Header("Expires", "{date_in_" + seconds + "}")))));
  }

  private boolean forwarding(Directive directive, Snippet into) {
    List<String> words = directive.arguments();
    String first = words.get(0);
    return switch (directive.name()) {
      // Each location has its own, so nginx never uses a server's.
      case "proxy_set_header", "grpc_set_header" ->
          directive.takes(2, 2)
              && (scope == Scope.SERVER
                  ? into.met.add(directive)
                  : requestHeader(first, words.get(1), into));
      case "more_set_input_headers" ->
          scope == Scope.LOCATION
              && words.stream()
                  .allMatch(
                      word ->
                          line(word)
                              .filter(
                                  header ->
                                      add(
                                          into,
                                          RouteFilter.requestHeaders(
                                              NginxHeaders.setting(List.of(header)))))
                              .isPresent());
      case "more_clear_input_headers" ->
          scope == Scope.LOCATION && words.stream().allMatch(word -> requestHeader(word, "", into));
      case "auth_request_set" -> directive.takes(2, 2) && authVariable(first, words.get(1));
      case "proxy_ssl_name" -> {
        into.serverName = AnnotationValues.name(first).ifValid();
        yield into.serverName.isPresent() || first.matches("\\$(best_)?(http_)?host");
      }
      case "proxy_ssl_server_name" -> {
        into.sendsServerName = first.equals("on");
        yield true;
      }
      // Likewise.
      case "client_max_body_size", "proxy_read_timeout", "grpc_read_timeout" ->
          scope == Scope.SERVER && into.met.add(directive);
      default -> false;
    };
  }

  private boolean authVariable(String variable, String value) {
    Matcher header = FROM_AUTH.matcher(value);
    if (header.matches()) {
      authVariables.put(variable, header.group(1).replace('_', '-').toLowerCase(Locale.ROOT));
    }
    return header.matches() && scope == Scope.LOCATION && source.text("auth-url").isPresent();
  }

  private boolean requestHeader(String name, String value, Snippet into) {
    String copied = authVariables.get(value);
    return copied != null
        ? into.copied.add(new CopiedHeader(copied, name))
        : header(name, value)
            .filter(
                header ->
                    add(into, RouteFilter.requestHeaders(NginxHeaders.setting(List.of(header)))))
            .isPresent();
  }

  /** As in "Name: value". */
  private Optional<Header> line(String text) {
    String[] parts = text.split(":", 2);
    return header(parts[0].strip(), parts.length == 2 ? parts[1] : "");
  }

  private Optional<Header> header(String name, String value) {
    return source
        .template(value.replaceAll("\\s*\\n\\s*", " ").strip())
        .flatMap(
            template ->
                CustomHeader.parse(name, template).map(unused -> new Header(name, template)))
        .ifValid();
  }
}
