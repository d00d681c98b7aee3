package dev.portico.routing;

import dev.portico.api.RouteMatch;
import dev.portico.problem.Parsed;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Something that a request must meet, besides its host and path.
 *
 * @param name the method itself, or the name of a header (in lower case), parameter or cookie
 * @param value with no pattern either, it need only be there
 */
public record RequestCondition(
    Part part, String name, Optional<String> value, Optional<Regex> pattern) {
  /** For one match. */
  public static final int MAX_COUNT = 16;

  public static final int MAX_VALUE_LENGTH = 1024;

  private static final Pattern METHOD = Pattern.compile("[A-Z][-A-Z_]{0,31}");
  private static final Pattern TOKEN = Pattern.compile("[-\\w!#$%&'*+.^`|~]{1,256}");
  private static final Pattern PARAMETER = Pattern.compile("[!-~]{1,256}");
  private static final Pattern VALUE = Pattern.compile("[ -~]{1," + MAX_VALUE_LENGTH + "}");

  /** The part of a request that is looked at. */
  public enum Part {
    METHOD,
    HEADER,
    QUERY,
    COOKIE;

    public boolean isName(String text) {
      return (switch (this) {
            case METHOD -> RequestCondition.METHOD;
            case QUERY -> PARAMETER;
            case HEADER, COOKIE -> TOKEN;
          })
          .matcher(text)
          .matches();
    }

    public String label() {
      return this == QUERY ? "query parameter" : name().toLowerCase(Locale.ROOT);
    }
  }

  public static Parsed<RequestCondition> parse(RouteMatch.Condition stored) {
    List<Parsed<RequestCondition>> members =
        Stream.of(
                Optional.ofNullable(stored.method())
                    .map(method -> parse(Part.METHOD, new RouteMatch.Value(method, null, null))),
                Optional.ofNullable(stored.header()).map(value -> parse(Part.HEADER, value)),
                Optional.ofNullable(stored.query()).map(value -> parse(Part.QUERY, value)),
                Optional.ofNullable(stored.cookie()).map(value -> parse(Part.COOKIE, value)))
            .flatMap(Optional::stream)
            .toList();
    return members.size() == 1
        ? members.get(0)
        : new Parsed.Invalid<>("is of a kind that this version does not know");
  }

  private static Parsed<RequestCondition> parse(Part part, RouteMatch.Value stored) {
    if (!part.isName(stored.name())) {
      return new Parsed.Invalid<>("does not name a " + part.label());
    }
    String name = part == Part.HEADER ? stored.name().toLowerCase(Locale.ROOT) : stored.name();
    Optional<String> value = Optional.ofNullable(stored.value());
    if (value
        .filter(text -> stored.pattern() != null || !VALUE.matcher(text).matches())
        .isPresent()) {
      return new Parsed.Invalid<>(
          "does not have one value of 1 to " + MAX_VALUE_LENGTH + " printable ASCII characters");
    }
    return stored.pattern() == null
        ? new Parsed.Valid<>(new RequestCondition(part, name, value, Optional.empty()))
        : Regex.parse(stored.pattern())
            .map(regex -> new RequestCondition(part, name, value, Optional.of(regex)));
  }

  public boolean isMetBy(HttpRequest request) {
    return switch (part) {
      case METHOD -> request.method().equals(name);
      case HEADER -> request.header(name).stream().anyMatch(this::accepts);
      case QUERY -> request.queryParameter(name).filter(this::accepts).isPresent();
      case COOKIE -> request.cookie(name).filter(this::accepts).isPresent();
    };
  }

  private boolean accepts(String given) {
    return value
        .map(given::equals)
        .or(() -> pattern.map(regex -> regex.match(given).isPresent()))
        .orElse(true);
  }

  @Override
  public String toString() {
    return part.label()
        + " "
        + name
        + value.map(text -> " = " + text).or(() -> pattern.map(regex -> " ~ " + regex)).orElse("");
  }
}
