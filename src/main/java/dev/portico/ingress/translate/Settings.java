package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.routing.Cidr;
import dev.portico.routing.Parsed;
import dev.portico.routing.Policy;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The annotations that Portico acts on, parsed. A bad value is a problem and leaves the default in
 * force, unless the annotation protects something.
 *
 * @param closedBy the problem that makes every route answer 503
 */
record Settings(Options options, Optional<Problem> closedBy) {
  static final String HTTPS_REDIRECT = "portico.dev/https-redirect";
  static final String SOURCE_RANGES = "portico.dev/source-ranges";
  static final String RESPONSE_TIMEOUT = "portico.dev/response-timeout";
  static final String TUNNEL_TIMEOUT = "portico.dev/tunnel-timeout";
  static final String REWRITE_PREFIX = "portico.dev/rewrite-prefix";
  static final String ALLOW_HTTP = "kubernetes.io/ingress.allow-http";

  static final List<String> OWN_KEYS =
      List.of(
          Placements.GROUP,
          HTTPS_REDIRECT,
          RESPONSE_TIMEOUT,
          REWRITE_PREFIX,
          SOURCE_RANGES,
          TUNNEL_TIMEOUT);

  private static final Pattern DURATION = Pattern.compile("(\\d{1,9})(ms|s|m|h)");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "ms",
          ChronoUnit.MILLIS,
          "s",
          ChronoUnit.SECONDS,
          "m",
          ChronoUnit.MINUTES,
          "h",
          ChronoUnit.HOURS);

  static Settings of(Ingress ingress, Consumer<Problem> problems) {
    Reader reader = new Reader(ingress, problems);
    boolean redirect =
        reader.read(HTTPS_REDIRECT, Settings::bool, "Write \"true\" or \"false\"").orElse(false);
    boolean allowHttp =
        reader.read(ALLOW_HTTP, Settings::bool, "Write \"true\" or \"false\"").orElse(true);
    String durationRemedy = "Write it like 500ms, 30s, 5m or 1h";
    Optional<Integer> responseTimeout =
        reader.read(RESPONSE_TIMEOUT, Settings::millis, durationRemedy);
    Optional<Integer> tunnelTimeout = reader.read(TUNNEL_TIMEOUT, Settings::millis, durationRemedy);
    Optional<UrlPath> rewrite =
        reader.read(REWRITE_PREFIX, UrlPath::parse, "Write a plain path such as / or /v2");

    List<Problem> rangeProblems = new ArrayList<>();
    List<Cidr> ranges =
        new Reader(ingress, rangeProblems::add)
            .read(
                SOURCE_RANGES,
                Settings::ranges,
                "Every route answers 503 until it is a list like 192.0.2.0/24, 2001:db8::/32")
            .orElse(List.of());
    rangeProblems.forEach(problems);

    PlainHttp plainHttp = redirect ? PlainHttp.REDIRECT : PlainHttp.SERVE;
    return new Settings(
        new Options(
            allowHttp ? plainHttp : PlainHttp.REFUSE,
            ranges.stream().map(Cidr::toString).toList(),
            responseTimeout.orElse(null),
            tunnelTimeout.orElse(null),
            rewrite.map(UrlPath::value).orElse(null),
            null),
        rangeProblems.stream().findFirst());
  }

  /** A FrontendConfig's redirect adds to the annotation's, and HTTP that is off stays off. */
  Settings redirecting(int code) {
    return new Settings(
        options.with(
            options.plainHttp() == PlainHttp.REFUSE ? PlainHttp.REFUSE : PlainHttp.REDIRECT, code),
        closedBy);
  }

  /** Sorted, and never empty. */
  static Parsed<List<Cidr>> ranges(String text) {
    Set<Cidr> ranges = new TreeSet<>();
    for (String entry : text.split("[,\\s]+", -1)) {
      Parsed<Cidr> range = Cidr.parse(entry);
      if (!entry.isEmpty() && range instanceof Parsed.Invalid<Cidr> invalid) {
        return new Parsed.Invalid<>("holds " + Field.quote(entry) + ", which " + invalid.fault());
      }
      range.ifValid().ifPresent(ranges::add);
    }
    if (ranges.size() > Policy.MAX_SOURCE_RANGES) {
      return new Parsed.Invalid<>(
          "holds more than the limit of " + Policy.MAX_SOURCE_RANGES + " ranges");
    }
    return ranges.isEmpty()
        ? new Parsed.Invalid<>("holds no range")
        : new Parsed.Valid<>(List.copyOf(ranges));
  }

  /** The spellings of Go, which manifests for other controllers use. */
  private static Parsed<Boolean> bool(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "t", "1" -> new Parsed.Valid<>(true);
      case "false", "f", "0" -> new Parsed.Valid<>(false);
      default -> new Parsed.Invalid<>("is not a boolean");
    };
  }

  private static Parsed<Integer> millis(String text) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      return new Parsed.Invalid<>("is not a whole number with a unit");
    }
    Duration duration = Duration.of(Long.parseLong(parts.group(1)), UNITS.get(parts.group(2)));
    return duration.isZero() || duration.compareTo(Policy.MAX_TIMEOUT) > 0
        ? new Parsed.Invalid<>("is not from 1ms to " + Policy.MAX_TIMEOUT.toHours() + "h")
        : new Parsed.Valid<>((int) duration.toMillis());
  }

  private record Reader(Ingress ingress, Consumer<Problem> problems) {
    <T> Optional<T> read(String key, Function<String, Parsed<T>> parser, String remedy) {
      return Optional.ofNullable(ingress.getMetadata().getAnnotations().get(key))
          .flatMap(
              text ->
                  parser
                      .apply(text.strip())
                      .orReport(
                          fault ->
                              problems.accept(
                                  Reason.INVALID_ANNOTATION.at(
                                      Field.annotation(ingress, key),
                                      Field.quote(text) + " " + fault,
                                      remedy))));
    }
  }
}
