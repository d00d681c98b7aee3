package dev.portico.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.Reason;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The migration between a RouteTable's rules and the fields in which the first release kept them.
 * No other code reads or writes those. A spec that has only the old fields gets the new ones as it
 * is read. While a load balancer has pods of that release, its tables are written with both.
 */
public final class FirstReleaseForm {
  /** What a pod reports, and a LoadBalancer's status holds, once the old fields are not needed. */
  public static final int CURRENT_FORMAT = 2;

  /** The text of a pattern before anything that could be syntax, or an escaped character. */
  private static final Pattern PLAIN_SEGMENTS = Pattern.compile("\\^?((?:/[-\\w~]+)*)/(?![?*{]).*");

  /** What ingress-nginx's annotations make of a path without any syntax. */
  private static final Pattern PLAIN_START =
      Pattern.compile("\\(\\?i\\)(/|(?:/[-\\w~]+)+)/?\\.\\*");

  private FirstReleaseForm() {}

  /** Whether it may have pods of the first release. */
  public static boolean isNeededBy(LoadBalancer loadBalancer) {
    return loadBalancer.getSpec().haproxy() != null
        && loadBalancer.statusOrEmpty().tableFormat() == null;
  }

  /**
   * A load balancer's next status.tableFormat, from each pod's report. Once it is set, a pod that
   * is only starting does not unset it, or every rollout would rewrite every table.
   */
  public static @Nullable Integer formatOf(
      LoadBalancerStatus before, List<Optional<HaproxyReport>> pods) {
    boolean anyOld =
        pods.stream()
            .flatMap(Optional::stream)
            .anyMatch(report -> report.tableFormat() < CURRENT_FORMAT);
    boolean allKnown = !pods.isEmpty() && pods.stream().allMatch(Optional::isPresent);
    return !anyOld && (allKnown || before.tableFormat() != null) ? CURRENT_FORMAT : null;
  }

  /**
   * Adds the old fields. A rule that they cannot express is closed in them.
   *
   * @param holders the tables that hold a host and protect some of it. Old pods let the oldest win,
   *     so a route that could take the requests which one of them protects is closed too.
   */
  public static RouteTableSpec added(
      RouteTableSpec spec, Function<String, List<RouteTableSpec>> holders) {
    Attachment attachment = spec.firstAttachment().orElse(null);
    if (attachment == null) {
      return spec;
    }
    Map<String, List<Rule>> protectedByHost = new HashMap<>();
    Map<List<Object>, Rule> routes = new LinkedHashMap<>();
    for (RouteRule rule : spec.servesAsCanary() ? List.<RouteRule>of() : spec.rules()) {
      for (RouteMatch given : matchesOf(rule)) {
        RouteMatch match = spec.protects(rule) ? given : asPrefix(given);
        List<Rule> taken =
            protectedByHost.computeIfAbsent(
                match.host(),
                host ->
                    Stream.concat(
                            holders.apply(host).stream().flatMap(FirstReleaseForm::protectedPaths),
                            protectedFromItself(spec))
                        .toList());
        Rule old =
            isExpressible(rule, match, spec) && taken.stream().noneMatch(each -> each.covers(match))
                ? served(rule, match)
                : closed(match);
        routes.merge(
            List.of(old.host(), old.match(), old.path()),
            old,
            (first, second) -> second.backend() == null ? second : first);
      }
    }
    return new RouteTableSpec(
        spec.source(),
        spec.attachments(),
        spec.rules(),
        spec.filters(),
        spec.streams(),
        spec.certificates(),
        spec.backends(),
        spec.frontEnd(),
        spec.unservedHosts(),
        spec.closedHosts(),
        spec.hostPolicy(),
        spec.claims(),
        new Placement(
            attachment.loadBalancer(),
            attachment.loadBalancerClass(),
            attachment.group(),
            attachment.dedicatedTo()),
        List.copyOf(routes.values()),
        Options.of(spec));
  }

  /** Whether the table has the old fields. */
  public static boolean isIn(RouteTableSpec spec) {
    return spec.placement() != null;
  }

  /**
   * Where the table makes others close routes in their old fields. Its closed hosts are among them.
   */
  public static Stream<String> protectedHosts(RouteTableSpec spec) {
    return protectedPaths(spec).map(Rule::host);
  }

  /** What the table protects in a way that the old fields cannot say. */
  private static Stream<Rule> protectedPaths(RouteTableSpec spec) {
    return Stream.concat(
            Stream.concat(
                    Stream.concat(spec.closedHosts().stream(), passedThrough(spec)),
                    Stream.ofNullable(spec.hostPolicy())
                        .filter(policy -> policy.filters().stream().anyMatch(RouteFilter::protects))
                        .flatMap(policy -> policy.hosts().stream()))
                .map(host -> new RouteMatch(host, PathType.PREFIX, "/")),
            spec.rules().stream()
                .filter(spec::protects)
                .flatMap(
                    rule ->
                        matchesOf(rule).stream()
                            .filter(match -> !isExpressible(rule, match, spec))))
        .map(FirstReleaseForm::closed);
  }

  /** What the table's own rules must not serve either, since they lack its protection. */
  private static Stream<Rule> protectedFromItself(RouteTableSpec spec) {
    return Stream.concat(
            passedThrough(spec).map(host -> new RouteMatch(host, PathType.PREFIX, "/")),
            spec.rules().stream()
                .filter(
                    rule ->
                        rule.role() != null
                            && rule.filters().stream().anyMatch(RouteFilter::protects))
                .flatMap(rule -> matchesOf(rule).stream()))
        .map(FirstReleaseForm::closed);
  }

  /** Old pods would end TLS in place of a backend that may ask for a client's certificate. */
  private static Stream<String> passedThrough(RouteTableSpec spec) {
    return spec.streams().stream()
        .filter(stream -> stream.listener().equals(Listener.HTTPS))
        .map(RouteStream::host);
  }

  /** Without the patterns that only back up the prefixes which are closed beside them. */
  private static List<RouteMatch> matchesOf(RouteRule rule) {
    if (rule.isImplied()) {
      return List.of();
    }
    boolean backsUp =
        rule.origin() == null
            && (Reason.INVALID_PATH.code().equals(rule.unavailable())
                || Reason.PROTECTION_NOT_ENFORCED.code().equals(rule.unavailable()));
    return rule.matches().stream()
        .filter(
            match -> !backsUp || match.pathType() != PathType.PATTERN || match.priority() != null)
        .toList();
  }

  public static RouteTableSpec removed(RouteTableSpec spec) {
    return spec.with(spec.source(), spec.claims());
  }

  private static boolean isExpressible(RouteRule rule, RouteMatch match, RouteTableSpec spec) {
    return spec.attachments().stream().allMatch(each -> each.listeners().isEmpty())
        && spec.filters().stream().allMatch(Options::canHold)
        && spec.hostFilters().isEmpty()
        && rule.role() == null
        && isOldType(match.pathType())
        && match.conditions().isEmpty()
        && match.priority() == null
        && rule.filters().stream().allMatch(FirstReleaseForm::isDispensable)
        && rule.backends().size() <= 1
        && rule.backends().stream().allMatch(backend -> backend.weight() > 0)
        && rule.services()
            .flatMap(service -> spec.settingsOf(service).stream())
            .allMatch(
                settings ->
                    settings.tls() == null
                        && (settings.connection() == null
                            || settings.connection().keyPair() == null));
  }

  /**
   * The first release served a route without these, whatever its annotations said. They keep no
   * client out, and a class's default would close every rule at once.
   */
  private static boolean isDispensable(RouteFilter filter) {
    return (filter.cors() != null && filter.cors().eager() != null)
        || Stream.of(
                filter.hsts(),
                filter.bodyLimit(),
                filter.rateLimit(),
                filter.mirror(),
                filter.errorPages(),
                filter.sessionCookie(),
                filter.hash())
            .anyMatch(Objects::nonNull);
  }

  private static boolean isOldType(@Nullable PathType type) {
    return type != null && type != PathType.PATTERN && type != PathType.STRING_PREFIX;
  }

  /**
   * The first release served such a path as a prefix. As a pattern it would close the whole host.
   */
  private static RouteMatch asPrefix(RouteMatch match) {
    Matcher plain = PLAIN_START.matcher(match.path());
    return match.pathType() == PathType.PATTERN && plain.matches()
        ? new RouteMatch(match.host(), PathType.PREFIX, plain.group(1), match.conditions(), null)
        : match;
  }

  private static Rule served(RouteRule rule, RouteMatch match) {
    return new Rule(
        match.host(),
        requireNonNull(match.pathType()),
        match.path(),
        rule.services().findFirst().orElse(null),
        rule.unavailable());
  }

  /** For a newer path type, the whole segments that its paths are sure to lie under. */
  private static Rule closed(RouteMatch match) {
    String reason = Reason.PROTECTION_NOT_ENFORCED.code();
    if (isOldType(match.pathType())) {
      return new Rule(match.host(), requireNonNull(match.pathType()), match.path(), null, reason);
    }
    Matcher plain = PLAIN_SEGMENTS.matcher(match.path());
    boolean known = plain.matches() && !plain.group(1).isEmpty() && !hasOuterChoice(match.path());
    return new Rule(match.host(), PathType.PREFIX, known ? plain.group(1) : "/", null, reason);
  }

  private static boolean hasOuterChoice(String pattern) {
    return pattern.replaceAll("\\([^()\\\\\\[]*\\)", "").contains("|");
  }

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

    Attachment toAttachment() {
      return new Attachment(loadBalancer, loadBalancerClass, group, dedicatedTo);
    }
  }

  @ApiType
  public record Rule(
      @Required
          @JsonPropertyDescription(
              "A name, a wildcard for one label such as *.example.com, or * for any host.")
          String host,
      @Required @JsonPropertyDescription("Exact, Prefix, Below or Fallback.") PathType match,
      @Required @JsonPropertyDescription("Percent-encoded, in normal form.") String path,
      @JsonPropertyDescription("Where requests go. Without one they get 503.")
          @Nullable ServiceBackend backend,
      @JsonPropertyDescription("The reason of the problem that leaves the route without a backend.")
          @Nullable String unavailable) {

    /** ACME challenges stay open, as they do on a closed host. */
    private boolean covers(RouteMatch other) {
      String below = path.endsWith("/") ? path : path + "/";
      return host.equals(other.host())
          && !other.path().startsWith("/.well-known/acme-challenge")
          && (path.equals(other.path())
              ? match != PathType.EXACT || other.pathType() == PathType.EXACT
              : match != PathType.EXACT && other.path().startsWith(below));
    }

    RouteRule toRule() {
      return new RouteRule(
          List.of(new RouteMatch(host, match, path)),
          List.of(),
          backend == null ? List.of() : List.of(new WeightedBackend(backend, 1)),
          unavailable,
          null);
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
          @JsonPropertyDescription("The status of the redirect to HTTPS. Absent: 308.")
          @Nullable Integer redirectCode) {

    public Options {
      sourceRanges = EmptyDefaults.orEmpty(sourceRanges);
      plainHttp = requireNonNullElse(plainHttp, PlainHttp.SERVE);
    }

    private static boolean canHold(RouteFilter filter) {
      RouteFilter.PathChange rewrite = filter.rewrite();
      RouteFilter.SourceRanges ranges = filter.sourceRanges();
      return (ranges != null && !ranges.allow().isEmpty())
          || filter.requireHttps() != null
          || filter.timeouts() != null
          || isDispensable(filter)
          || (rewrite != null && rewrite.prefix() != null);
    }

    /** Old pods serve plain HTTP while a redirect's certificate is missing, so it is refused. */
    private static Options of(RouteTableSpec spec) {
      List<RouteFilter> filters = spec.filters();
      boolean certified = spec.certificates().stream().noneMatch(RouteTableSpec.Tls::missing);
      Optional<RouteFilter.RequireHttps> https =
          find(filters, RouteFilter::requireHttps).filter(each -> each.onlyWithTls() == null);

      Optional<RouteFilter.Timeouts> timeouts = find(filters, RouteFilter::timeouts);
      return new Options(
          https
              .map(each -> each.redirect() && certified ? PlainHttp.REDIRECT : PlainHttp.REFUSE)
              .orElse(PlainHttp.SERVE),
          find(filters, RouteFilter::sourceRanges)
              .map(RouteFilter.SourceRanges::allow)
              .orElse(List.of()),
          timeouts.map(RouteFilter.Timeouts::responseMillis).orElse(null),
          timeouts.map(RouteFilter.Timeouts::tunnelMillis).orElse(null),
          find(filters, RouteFilter::rewrite).map(RouteFilter.PathChange::prefix).orElse(null),
          https.map(RouteFilter.RequireHttps::redirectCode).orElse(null));
    }

    private static <T> Optional<T> find(
        List<RouteFilter> filters, Function<RouteFilter, @Nullable T> member) {
      return filters.stream()
          .flatMap(filter -> Stream.ofNullable(member.apply(filter)))
          .findFirst();
    }

    List<RouteFilter> toFilters() {
      List<RouteFilter> filters = new ArrayList<>();
      if (!sourceRanges.isEmpty()) {
        filters.add(RouteFilter.of(new RouteFilter.SourceRanges(sourceRanges)));
      }
      if (plainHttp != PlainHttp.SERVE) {

        filters.add(
            RouteFilter.of(
                new RouteFilter.RequireHttps(plainHttp == PlainHttp.REDIRECT, redirectCode)));
      }
      if (responseTimeoutMillis != null || tunnelTimeoutMillis != null) {
        filters.add(
            RouteFilter.of(new RouteFilter.Timeouts(responseTimeoutMillis, tunnelTimeoutMillis)));
      }
      if (rewritePrefix != null) {
        filters.add(RouteFilter.of(new RouteFilter.PathChange(rewritePrefix, null)));
      }
      return List.copyOf(filters);
    }
  }
}
