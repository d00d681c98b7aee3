package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AccessFilters;
import dev.portico.api.AccessFilters.CopiedHeader;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.ForwardingFilters.Check;
import dev.portico.api.ForwardingFilters.Step;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteRule;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.FilterLists;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Phrases;
import dev.portico.problem.Reason;
import dev.portico.routing.FilterParser;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PatternPaths;
import dev.portico.routing.ProtectionWaivers;
import dev.portico.routing.UrlPath;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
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
              + " .*|(proxy_redirect|proxy_cache|gzip|brotli|expires|proxy_ssl_verify)"
              + " off|proxy_pass_request_(headers|body) on|(?i)(proxy|grpc)_set_header (upgrade"
              + " \\$http_upgrade|connection"
              + " (upgrade|keep-alive|\\$connection_upgrade|\\$http_connection|)|x-forwarded-for"
              + " \\$proxy_add_x_forwarded_for)");

  /** A location that answers by itself has none of these to turn off. */
  private static final Pattern MET_IN_LOCATION =
      Pattern.compile(
          "(auth_basic|auth_request|modsecurity|enable_modsecurity) off|allow all|satisfy any");

  private static final Pattern FROM_AUTH = Pattern.compile("\\$upstream_http_(\\w+)");

  private static final int MAX_LOCATIONS = 500;
  private static final List<String> EVERYBODY = List.of("0.0.0.0/0", "::/0");

  private final NginxSource source;
  private final ObjectField field;
  private final Scope scope;
  private final SnippetSteps steps;
  private final SnippetHeaders headers;

  /** The first that was not understood, if it is within a block. */
  private Optional<Directive> culprit = Optional.empty();

  SnippetReader(NginxSource source, ObjectField field, Scope scope) {
    this.source = source;
    this.field = field;
    this.scope = scope;
    steps = new SnippetSteps(source, scope == Scope.LOCATION);
    headers = new SnippetHeaders(source);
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
                                5)
                            + (snippet.met.stream()
                                    .anyMatch(
                                        each -> each.name().equals("large_client_header_buffers"))
                                ? "; a request may have 24 KiB of headers, whatever the buffers"
                                : ""),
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
    for (Directive directive : inPhases(directives)) {
      if (!apply(directive, snippet, false)) {
        return notUnderstood(culprit.orElse(directive), snippet.fault);
      }
    }
    if (snippet.locations.size() * source.ingress.getSpec().getRules().size() > MAX_LOCATIONS) {
      return new Parsed.Invalid<>(
          "has more than " + MAX_LOCATIONS + " locations, counted once for each rule");
    }
    if (snippet.deniesAll) {
      snippet.filters.add(
          RouteFilter.of(
              snippet.allowed.isEmpty()
                  ? new AccessFilters.DeniedRanges(EVERYBODY)
                  : new RouteFilter.SourceRanges(snippet.allowed)));
    }
    return new Parsed.Valid<>(snippet);
  }

  private static List<Directive> inPhases(List<Directive> block) {
    return block.stream().sorted(Comparator.comparingInt(SnippetHeaders::phase)).toList();
  }

  private static Parsed<Snippet> notUnderstood(Directive directive, Optional<String> fault) {
    return new Parsed.Invalid<>(
        "has the directive "
            + ObjectField.quote(directive.toString())
            + ", which Portico does not understand"
            + fault.map(text -> " (it " + text + ")").orElse(""));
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
          && headers
              .header(directive.arguments().get(0), directive.arguments().get(1))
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
          headers.read(directive, into)
              || (!inLocation
                  && directive.block().isEmpty()
                  && !directive.arguments().isEmpty()
                  && forwarding(directive, into));
    };
  }

  private boolean step(Directive directive, List<Check> when, Snippet into) {
    return steps
        .read(directive, when, into.contentType)
        .filter(step -> into.add(RouteFilter.of(new ForwardingFilters.Steps(List.of(step)))))
        .isPresent();
  }

  private boolean conditional(Directive directive, Snippet into) {
    Optional<Check> check = steps.condition(directive.arguments());
    if (check.isEmpty() || directive.block().isEmpty()) {
      return false;
    }
    List<Check> when = List.of(check.get());
    Snippet inner = into.block();
    // Its headers hold for its own answer too, wherever they stand.
    List<Directive> rest =
        inPhases(directive.block().get()).stream()
            .filter(each -> !headers.read(each, inner))
            .toList();
    inner.filters.forEach(
        changes ->
            into.filters.add(
                RouteFilter.of(
                    new ForwardingFilters.Steps(
                        List.of(
                            new Step(
                                when,
                                null,
                                null,
                                null,
                                changes.responseHeaders(),
                                changes.successHeaders()))))));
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
          ? into.allowed.addAll(EVERYBODY)
          : Cidr.parse(range).ifValid().isPresent() && into.allowed.add(range);
    }
    into.deniesAll = range.equals("all");
    // Beside the Ingress's own ranges, or with satisfy, it would depend on the order of the two.
    return into.deniesAll
        ? scope == Scope.SERVER || into.allowed.isEmpty() || !hasOwnRanges()
        : into.allowed.isEmpty()
            && into.add(RouteFilter.of(new AccessFilters.DeniedRanges(List.of(range))));
  }

  private boolean hasOwnRanges() {
    return source.ingress.getMetadata().getAnnotations().containsKey(OwnAnnotations.SOURCE_RANGES)
        || source.requested.forRoutes().stream().anyMatch(filter -> filter.sourceRanges() != null);
  }

  /** Only one that answers every request itself. Any other would need a backend. */
  private boolean location(Directive directive, Snippet into) {
    Snippet inner = into.block();
    List<Directive> block = directive.block().orElse(List.of());
    if (!all(inPhases(block), each -> apply(each, inner, true))) {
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
                        directive.arguments().get(0).startsWith("^~")
                            ? RouteRule.Role.AHEAD_OF_PATTERNS
                            : RouteRule.Role.STANDALONE,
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
          scope == Scope.LOCATION && headers.set(words, RouteFilter::requestHeaders, into);
      case "more_clear_input_headers" ->
          scope == Scope.LOCATION && words.stream().allMatch(word -> requestHeader(word, "", into));
      case "auth_request_set" -> directive.takes(2, 2) && authVariable(first, words.get(1), into);
      case "proxy_ssl_name" -> {
        into.serverName = AnnotationValues.name(first).ifValid();
        yield into.serverName.isPresent() || first.matches("\\$(best_)?(http_)?host");
      }
      case "proxy_intercept_errors" -> {
        // A location turns it on for itself, whatever the server says.
        into.passesErrorsOn = scope == Scope.LOCATION;
        yield first.equals("off");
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

  private boolean authVariable(String variable, String value, Snippet into) {
    Matcher header = FROM_AUTH.matcher(value);
    if (header.matches()) {
      into.authVariables.put(variable, header.group(1).replace('_', '-').toLowerCase(Locale.ROOT));
    }
    return header.matches() && scope == Scope.LOCATION && source.text("auth-url").isPresent();
  }

  private boolean requestHeader(String name, String value, Snippet into) {
    String copied = into.authVariables.get(value);
    return copied != null
        ? into.copied.add(new CopiedHeader(copied, name))
        : headers
            .header(name, value)
            .filter(
                header ->
                    into.add(RouteFilter.requestHeaders(NginxHeaders.setting(List.of(header)))))
            .isPresent();
  }
}
