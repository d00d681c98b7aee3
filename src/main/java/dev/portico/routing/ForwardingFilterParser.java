package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ForwardingFilters;
import dev.portico.problem.Parsed;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Parses the filters that choose a request's backend, or its form. */
final class ForwardingFilterParser {
  private static final int MAX_STEPS = 64;

  private ForwardingFilterParser() {}

  static Parsed<Filter> steps(ForwardingFilters.Steps stored) {
    return Parsed.all(stored.steps(), RequestStep::parse)
        .require(all -> all.size() <= MAX_STEPS, "has more than " + MAX_STEPS + " steps")
        .map(Filter.Steps::new);
  }

  static Parsed<Filter> canary(ForwardingFilters.Canary stored) {
    Optional<String> header =
        Optional.ofNullable(stored.header()).map(name -> name.toLowerCase(Locale.ROOT));
    Optional<String> cookie = Optional.ofNullable(stored.cookie());
    return Parsed.optional(stored.headerPattern(), Regex::parse)
        .require(
            unused ->
                Stream.concat(header.stream(), cookie.stream())
                    .allMatch(RequestCondition.Part.HEADER::isName),
            "does not name a header or cookie")
        .require(unused -> stored.weight() >= 0 && stored.total() > 0, "has no valid weight")
        .map(
            pattern ->
                new Filter.Canary(
                    header,
                    pattern,
                    cookie,
                    stored.weight(),
                    stored.total(),
                    stored.sticky(),
                    Optional.empty()));
  }

  static Parsed<Filter> errorPages(ForwardingFilters.ErrorPages stored) {
    return SideRequest.parse(stored.request())
        .require(request -> request.target().isPresent(), "names no Service")
        .require(
            unused -> stored.statuses().stream().allMatch(status -> status >= 300 && status <= 599),
            "holds a status that is not from 300 to 599")
        .map(
            request ->
                new Filter.ErrorPages(
                    request,
                    stored.statuses().stream().distinct().toList(),
                    stored.withoutEndpoints()));
  }

  static Parsed<Filter> sessionCookie(ForwardingFilters.SessionCookie stored) {
    String attributes =
        Stream.of(
                Stream.of("Path=" + Template.escape(stored.path())),
                Stream.ofNullable(stored.domain())
                    .map(domain -> "Domain=" + Template.escape(domain)),
                Stream.ofNullable(stored.expiresSeconds())
                    .map(seconds -> "Expires={date_in_" + seconds + "}"),
                Stream.ofNullable(stored.maxAgeSeconds()).map(seconds -> "Max-Age=" + seconds),
                Stream.ofNullable(stored.sameSite())
                    .map(value -> "SameSite=" + Template.escape(value)),
                Stream.of("HttpOnly"))
            .flatMap(each -> each)
            .collect(Collectors.joining("; ", "; ", ""));
    return Template.parse(attributes)
        .require(unused -> stored.name().matches("[-\\w.]{1,64}"), "does not name a cookie")
        .require(
            unused -> attributes.length() <= 1024 && !attributes.contains("\\"),
            "has attributes that a cookie cannot have")
        .map(template -> new Filter.SessionCookie(stored.name(), template, stored.secure()));
  }

  static Parsed<Filter> fastCgi(ForwardingFilters.FastCgi stored) {
    return Parsed.all(
            stored.parameters(),
            parameter ->
                CustomHeader.parse(parameter.name(), parameter.value())
                    .require(
                        each -> Filter.FastCgi.NAMES.contains(each.name()),
                        "sets "
                            + parameter.name()
                            + ", which is not one of "
                            + String.join(", ", Filter.FastCgi.NAMES)))
        .require(
            unused -> requireNonNullElse(stored.index(), "").matches("[-\\w.]{0,128}"),
            "has an index that is not a file's name")
        .map(parameters -> new Filter.FastCgi(requireNonNullElse(stored.index(), ""), parameters));
  }
}
