package dev.portico.operator.ingress.annotations;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AccessFilters;
import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.WeightedBackend;
import dev.portico.net.Cidr;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.routing.FilterParser;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Parsers for the values of annotations. A fault completes a sentence about the value. */
public final class AnnotationValues {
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

  private static final Pattern HSTS =
      Pattern.compile(
          "(?i)(?:(?:max-age=(\\d{1,9})|(includeSubDomains)|(preload))\\s*(?:;\\s*|$)){1,3}");
  private static final Pattern URL =
      Pattern.compile("(?:(https?)://([^/:?#]+)(?::(\\d{1,5}))?)?(/[^?#]*)?([?#].*)?");
  private static final Pattern RESPONSE = Pattern.compile("(?s)\\s*(\\d{3})(?:\\s(.*))?");
  private static final Pattern WEIGHT =
      Pattern.compile("([^:=\\s]+)(?::([-a-z0-9]{1,15}))?\\s*=\\s*(\\d{1,7})");
  private static final Pattern CONDITION = Pattern.compile("([^=~\\s]+)(?:\\s*([=~])\\s*(.*))?");

  private static final Pattern SIZE =
      Pattern.compile("(?i)(\\d{1,15}(?![kmg\\d])|\\d{1,9})(?:([kmg])i?)?");
  private static final Pattern RATE = Pattern.compile("([1-9]\\d{0,5})\\s*/\\s*([sm])");

  private AnnotationValues() {}

  /** Sorted, and never empty. */
  public static Parsed<List<Cidr>> ranges(String text) {
    Set<Cidr> ranges = new TreeSet<>();
    for (String entry : text.split("[,\\s]+", -1)) {
      Parsed<Cidr> range = Cidr.parse(entry);
      if (!entry.isEmpty() && range instanceof Parsed.Invalid<Cidr> invalid) {
        return new Parsed.Invalid<>(
            "holds " + ObjectField.quote(entry) + ", which " + invalid.fault());
      }
      range.ifValid().ifPresent(ranges::add);
    }
    if (ranges.size() > RouteFilters.MAX_SOURCE_RANGES) {
      return new Parsed.Invalid<>(
          "holds more than the limit of " + RouteFilters.MAX_SOURCE_RANGES + " ranges");
    }
    return ranges.isEmpty()
        ? new Parsed.Invalid<>("holds no range")
        : new Parsed.Valid<>(List.copyOf(ranges));
  }

  /** The spellings of Go's ParseBool, which manifests for other controllers use. */
  public static Parsed<Boolean> bool(String text) {
    return switch (text) {
      case "true", "True", "TRUE", "t", "T", "1" -> new Parsed.Valid<>(true);
      case "false", "False", "FALSE", "f", "F", "0" -> new Parsed.Valid<>(false);
      default -> new Parsed.Invalid<>("is not a boolean");
    };
  }

  static Parsed<Integer> millis(String text) {
    Matcher parts = DURATION.matcher(text.strip());
    if (!parts.matches()) {
      return new Parsed.Invalid<>("is not a whole number with a unit");
    }
    Duration duration = Duration.of(Long.parseLong(parts.group(1)), UNITS.get(parts.group(2)));
    return duration.isZero() || duration.compareTo(RouteFilters.MAX_TIMEOUT) > 0
        ? new Parsed.Invalid<>("is not from 1ms to " + RouteFilters.MAX_TIMEOUT.toHours() + "h")
        : new Parsed.Valid<>((int) duration.toMillis());
  }

  /** Separated by commas or white space, and never empty. */
  public static Parsed<List<String>> words(String text) {
    return new Parsed.Valid<>(
            Stream.of(text.split("[,\\s]+")).filter(word -> !word.isEmpty()).distinct().toList())
        .require(words -> !words.isEmpty(), "is empty");
  }

  /** Methods, or the names of headers. */
  public static Parsed<List<String>> tokens(String text) {
    return words(text)
        .require(
            words -> words.stream().allMatch(RequestCondition.Part.HEADER::isName),
            "holds something that is not a name");
  }

  /** Never empty. A fault names its line. */
  static <T> Parsed<List<T>> lines(String text, Function<String, Parsed<T>> parser) {
    return Parsed.all(
            text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList(),
            line ->
                parser.apply(line) instanceof Parsed.Invalid<T> invalid
                    ? new Parsed.Invalid<T>(
                        "holds " + ObjectField.quote(line) + ", which " + invalid.fault())
                    : parser.apply(line))
        .require(all -> !all.isEmpty(), "is empty");
  }

  public static <T> Parsed<T> oneOf(String text, Map<String, T> choices) {
    T chosen = choices.get(text.strip().toLowerCase(Locale.ROOT));
    return chosen == null
        ? new Parsed.Invalid<>(
            "is not one of " + String.join(", ", new TreeSet<>(choices.keySet())))
        : new Parsed.Valid<>(chosen);
  }

  public static Parsed<String> name(String text) {
    return new Parsed.Valid<>(text.strip())
        .require(DnsNames::isSubdomain, "is not a lower-case DNS name");
  }

  /** Empty for "off". */
  static Parsed<Optional<RouteFilter.Hsts>> hsts(String text) {
    if (text.strip().equalsIgnoreCase("off") || bool(text).ifValid().equals(Optional.of(false))) {
      return new Parsed.Valid<>(Optional.empty());
    }
    return matching(HSTS, text.strip(), "is neither off nor a value of Strict-Transport-Security")
        .require(parts -> parts.group(1) != null, "has no max-age")
        .map(
            parts ->
                Optional.of(
                    new RouteFilter.Hsts(
                        Integer.parseInt(parts.group(1)),
                        parts.group(2) != null,
                        parts.group(3) != null)));
  }

  static Parsed<String> path(String text) {
    return UrlPath.parse(text.strip()).map(UrlPath::value);
  }

  /** With the status 302. */
  public static Parsed<RouteFilter.Redirect> redirect(String text) {
    return matching(
            URL, UrlPath.encodeNonAscii(text.strip()), "is neither an http or https URL nor a path")
        .require(
            parts -> parts.group(1) != null || parts.group(4) != null,
            "names neither a host nor a path")
        .map(
            parts ->
                new RouteFilter.Redirect(
                    302,
                    parts.group(1),
                    parts.group(2) == null ? null : parts.group(2).toLowerCase(Locale.ROOT),
                    parts.group(3) == null ? null : Integer.valueOf(parts.group(3)),
                    parts.group(4) == null
                        ? null
                        : new RouteFilter.PathChange(null, parts.group(4)),
                    "?".equals(parts.group(5)),
                    "?".equals(parts.group(5)) ? null : parts.group(5)))
        .flatMap(redirect -> checked(redirect, RouteFilter::of));
  }

  static Parsed<Integer> redirectCode(String text) {
    return oneOf(
        text,
        RouteFilters.REDIRECT_CODES.stream()
            .collect(Collectors.toMap(String::valueOf, code -> code)));
  }

  static Parsed<RouteFilter.FixedResponse> fixedResponse(String text) {
    return matching(RESPONSE, text, "does not begin with a status")
        .map(
            parts ->
                new RouteFilter.FixedResponse(
                    Integer.parseInt(parts.group(1)),
                    null,
                    requireNonNullElse(parts.group(2), "").isBlank() ? null : parts.group(2)))
        .flatMap(response -> checked(response, RouteFilter::of));
  }

  static Parsed<String> contentType(String text) {
    return checked(
        text.strip(), type -> RouteFilter.of(new RouteFilter.FixedResponse(200, type, null)));
  }

  static Parsed<List<String>> origins(String text) {
    return words(text.toLowerCase(Locale.ROOT))
        .flatMap(
            all ->
                checked(
                    all,
                    origins ->
                        RouteFilter.of(
                            new RouteFilter.Cors(
                                origins, List.of(), List.of(), List.of(), false, 0))));
  }

  static Parsed<List<String>> methods(String text) {
    return words(text.toUpperCase(Locale.ROOT))
        .require(
            all -> all.size() <= 9 && all.stream().allMatch(RequestCondition.Part.METHOD::isName),
            "is not a list of up to 9 methods");
  }

  /** A line is "name", "name = value" or "name ~ pattern". */
  static Parsed<List<RouteMatch.Condition>> conditions(
      String text, Function<RouteMatch.Value, RouteMatch.Condition> kind) {
    return lines(
        text,
        line ->
            matching(CONDITION, line, "is not \"name\", \"name = value\" or \"name ~ pattern\"")
                .map(
                    parts ->
                        kind.apply(
                            new RouteMatch.Value(
                                parts.group(1),
                                "=".equals(parts.group(2)) ? parts.group(3) : null,
                                "~".equals(parts.group(2)) ? parts.group(3) : null)))
                .flatMap(condition -> RequestCondition.parse(condition).map(unused -> condition)));
  }

  static Parsed<List<RouteSettings.Weight>> weights(String text) {
    return lines(text.replace(',', '\n'), AnnotationValues::weight)
        .require(
            all -> all.size() <= WeightedBackend.MAX_COUNT,
            "has more than " + WeightedBackend.MAX_COUNT + " Services")
        .require(
            all ->
                all.stream().map(each -> List.of(each.service(), each.port())).distinct().count()
                    == all.size(),
            "names a Service twice")
        .require(all -> all.stream().anyMatch(each -> each.weight() > 0), "has no weight above 0");
  }

  private static Parsed<RouteSettings.Weight> weight(String text) {
    return matching(WEIGHT, text, "is not service=weight or service:port=weight")
        .require(parts -> DnsNames.isLabel(parts.group(1)), "does not name a Service")
        .require(
            parts -> Integer.parseInt(parts.group(3)) <= WeightedBackend.MAX_WEIGHT,
            "weighs more than " + WeightedBackend.MAX_WEIGHT)
        .map(
            parts ->
                new RouteSettings.Weight(
                    parts.group(1),
                    Optional.ofNullable(parts.group(2))
                        .map(
                            port ->
                                port.matches("\\d{1,5}")
                                    ? new IntOrString(Integer.valueOf(port))
                                    : new IntOrString(port)),
                    Integer.parseInt(parts.group(3))));
  }

  static Parsed<BackendSettings.Affinity> affinity(String text) {
    String[] parts = text.strip().split("\\s*:\\s*", 2);
    if (parts.length == 1) {
      return oneOf(text, Map.of("cookie", AffinityType.COOKIE, "client-ip", AffinityType.CLIENT_IP))
          .map(type -> new BackendSettings.Affinity(type, 0));
    }
    String name = parts[1];
    return oneOf(
            parts[0],
            Map.of(
                "header",
                new BackendSettings.HashKey(name, null, null),
                "cookie",
                new BackendSettings.HashKey(null, name, null),
                "query",
                new BackendSettings.HashKey(null, null, name)))
        .require(
            unused -> RequestCondition.Part.HEADER.isName(name),
            "has no valid name after the colon")
        .map(key -> new BackendSettings.Affinity(AffinityType.CLIENT_IP, 0, key));
  }

  /** The route model's own parser has the last word, so the pods accept what the operator does. */
  static <T> Parsed<T> checked(T value, Function<T, RouteFilter> filter) {
    return FilterParser.parse(filter.apply(value)).map(unused -> value);
  }

  private static Parsed<Matcher> matching(Pattern pattern, String text, String fault) {
    return new Parsed.Valid<>(pattern.matcher(text)).require(Matcher::matches, fault);
  }

  public static Parsed<Integer> number(String text, int least, int most) {
    return new Parsed.Valid<>(text.strip())
        .require(
            digits ->
                digits.matches("\\d{1,9}")
                    && Integer.parseInt(digits) >= least
                    && Integer.parseInt(digits) <= most,
            "is not a whole number from " + least + " to " + most)
        .map(Integer::valueOf);
  }

  /** Digits, perhaps with k, m or g, or Ki, Mi or Gi. All are powers of 1,024. */
  public static Parsed<Long> bytes(String text) {
    return matching(SIZE, text.strip(), "is not a size")
        .map(
            parts ->
                Long.parseLong(parts.group(1))
                    << (parts.group(2) == null
                        ? 0
                        : 10 * (1 + "kmg".indexOf(parts.group(2).toLowerCase(Locale.ROOT)))));
  }

  /** Without a burst. */
  static Parsed<AccessFilters.Rate> rate(String text) {
    return matching(RATE, text.strip(), "is not a number of requests with /s or /m")
        .map(
            parts ->
                new AccessFilters.Rate(
                    Integer.parseInt(parts.group(1)), parts.group(2).equals("s") ? 1 : 60, 0));
  }
}
