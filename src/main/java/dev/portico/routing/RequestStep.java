package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ForwardingFilters;
import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Answers the requests that pass its checks, or gives them a new path.
 *
 * @param status empty where the text is the backend's path
 * @param text for a redirect its location, and for any other status the body
 */
public record RequestStep(
    List<Check> when, Optional<Integer> status, Template text, String contentType) {
  /** Closes the connection, in place of an answer. */
  public static final int CLOSE = 444;

  /** Whether the whole value matches, or does not. */
  public record Check(Template value, Regex pattern, boolean negate) {}

  static Parsed<RequestStep> parse(ForwardingFilters.Step stored) {
    Optional<Integer> status = Optional.ofNullable(stored.status());
    String text = requireNonNullElse(stored.text(), "");
    boolean isBody = status.filter(code -> !RouteFilters.REDIRECT_CODES.contains(code)).isPresent();
    return FilterParser.contentType(stored.contentType())
        .require(
            unused -> status.stream().allMatch(code -> code >= 200 && code <= 599),
            "has no status from 200 to 599")
        .require(
            unused -> stored.when().size() <= RequestCondition.MAX_COUNT, "has too many conditions")
        .flatMap(
            type ->
                Parsed.all(stored.when(), RequestStep::check)
                    .flatMap(
                        when ->
                            (isBody ? Template.parseBody(text) : Template.parse(text))
                                .map(template -> new RequestStep(when, status, template, type))));
  }

  public boolean refuses() {
    return status.orElse(0) >= 400;
  }

  public boolean redirects() {
    return status.filter(RouteFilters.REDIRECT_CODES::contains).isPresent();
  }

  /** The text for a request with these variables, if the step acts on it. */
  public Optional<String> apply(UnaryOperator<String> variables) {
    List<String> groups = new ArrayList<>();
    for (Check check : when) {
      Optional<List<String>> match = check.pattern().match(check.value().fill(variables));
      if (match.isPresent() == check.negate()) {
        return Optional.empty();
      }
      groups.clear();
      match.ifPresent(groups::addAll);
    }
    return Optional.of(
        text.fill(
            name ->
                name.startsWith("group_")
                    ? groups.stream().skip(name.charAt(6) - '1').findFirst().orElse("")
                    : variables.apply(name)));
  }

  private static Parsed<Check> check(ForwardingFilters.Check stored) {
    return Template.parse(stored.value())
        .flatMap(
            value ->
                Regex.parse(stored.pattern())
                    .map(pattern -> new Check(value, pattern, stored.negate())));
  }
}
