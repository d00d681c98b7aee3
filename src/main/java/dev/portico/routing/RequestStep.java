package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ForwardingFilters;
import dev.portico.api.RouteFilter;
import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Answers the requests that pass its checks, gives them a new path, or changes their responses'
 * headers.
 *
 * @param status empty where the text is the backend's path
 * @param text for a redirect its location, and for any other status the body
 */
public record RequestStep(
    List<Check> when,
    Optional<Integer> status,
    Template text,
    String contentType,
    HeaderChanges responseHeaders,
    HeaderChanges successHeaders) {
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
                                .flatMap(
                                    template ->
                                        headers(stored.responseHeaders())
                                            .flatMap(
                                                always ->
                                                    headers(stored.successHeaders())
                                                        .map(
                                                            success ->
                                                                new RequestStep(
                                                                    when, status, template, type,
                                                                    always, success))))));
  }

  /** Whether it neither answers nor rewrites, so that the later steps still act. */
  public boolean changesOnlyHeaders() {
    return status.isEmpty() && text.parts().equals(List.of(""));
  }

  private static Parsed<HeaderChanges> headers(RouteFilter.@Nullable HeaderChanges stored) {
    return Parsed.optional(stored, HeaderChanges::parse)
        .map(changes -> changes.orElse(HeaderChanges.NONE));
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
