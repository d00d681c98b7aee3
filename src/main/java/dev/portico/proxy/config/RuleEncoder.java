package dev.portico.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.PathType;
import dev.portico.api.StoredNames;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.Route;
import dev.portico.routing.WeightedTarget;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes rules as the text that rules.lua and filters.lua read: directives between bars, each a
 * list of percent-encoded words between commas. A text refers to another by a hash of its content.
 */
final class RuleEncoder {
  private final RouteValue values;
  private final Map<String, String> texts = new LinkedHashMap<>();

  /** The texts by id, each after those that it refers to. The last is the entry's set of rules. */
  record Encoded(String id, Map<String, String> texts) {}

  private RuleEncoder(RouteValue values) {
    this.values = values;
  }

  static Encoded encode(RouteAction action, RouteValue values) {
    RuleEncoder encoder = new RuleEncoder(values);
    List<List<String>> set = new ArrayList<>();
    action.choices().forEach(choice -> set.add(List.of("rule", encoder.rule(choice))));
    return new Encoded(encoder.store("set", set), encoder.texts);
  }

  private String rule(RouteChoice choice) {
    List<List<String>> rule = new ArrayList<>();
    PathMatch path = choice.match().path();
    if (choice.listeners().isEmpty()) {
      rule.add(List.of("anywhere"));
    } else if (!choice.listeners().equals(Route.DEFAULT_LISTENERS)) {
      rule.add(words("listeners", choice.listeners().stream().sorted()));
    }
    path.pattern().ifPresent(regex -> rule.add(List.of("pattern", regex.embedded(0))));
    choice.match().conditions().forEach(condition -> rule.add(condition(condition)));
    if (choice.isGuarded()) {
      rule.add(List.of("guard", values.guard(choice)));
    }
    if (choice.filters().refusesAll()) {
      rule.add(List.of("refuses"));
    }
    List<PathRewrite> rewrites =
        Stream.of(
                choice.filters().rewrite(),
                choice.filters().find(Filter.Redirect.class).flatMap(Filter.Redirect::path))
            .flatMap(Optional::stream)
            .toList();
    if (!rewrites.isEmpty()) {
      boolean whole = path.kind() == PathType.EXACT || path.kind() == PathType.PATTERN;
      rule.add(
          whole
              ? List.of("matched", path.kind().name())
              : List.of("matched", path.kind().name(), path.path().stem()));
    }
    path.pattern()
        .ifPresent(
            regex ->
                rewrites.stream()
                    .flatMap(PathRewrite::groups)
                    .distinct()
                    .filter(group -> group <= regex.groupCount())
                    .forEach(
                        group ->
                            rule.add(List.of("group", group.toString(), regex.embedded(group)))));
    filters(choice.filters().all().stream().flatMap(RuleEncoder::directives))
        .ifPresent(id -> rule.add(List.of("filters", id)));
    if (choice.backends().isEmpty()) {
      rule.add(List.of("to", "1", values.admitted(choice, Optional.empty())));
    }
    choice.backends().forEach(backend -> rule.add(backend(choice, backend)));
    return store("rule", rule);
  }

  private List<String> backend(RouteChoice choice, WeightedTarget backend) {
    Optional<String> filters =
        choice.isStream() ? Optional.empty() : filters(directives(backend.target().profile()));
    return words(
        "to",
        Stream.concat(
            Stream.of(
                Integer.toString(backend.weight()), values.admitted(choice, Optional.of(backend))),
            filters.stream()));
  }

  private Optional<String> filters(Stream<List<String>> directives) {
    return Optional.of(directives.toList())
        .filter(all -> !all.isEmpty())
        .map(all -> store("filters", all));
  }

  private static List<String> condition(RequestCondition condition) {
    Stream<String> test =
        condition
            .value()
            .map(value -> Stream.of("=", value))
            .or(() -> condition.pattern().map(regex -> Stream.of("~", regex.embedded(0))))
            .orElse(Stream.empty());
    return words("condition", Stream.concat(partAndName(condition), test));
  }

  private static Stream<String> partAndName(RequestCondition condition) {
    return Stream.of(condition.part().name().toLowerCase(Locale.ROOT), condition.name());
  }

  private static Stream<List<String>> directives(BackendProfile profile) {
    Stream<List<String>> affinity =
        profile.stickiness().stream()
            .map(
                kind ->
                    kind instanceof BackendProfile.ByCookie cookie
                        ? List.of(
                            "cookie",
                            cookie.name(),
                            cookie.ttlSeconds() > 0 ? "; Max-Age=" + cookie.ttlSeconds() : "")
                        : words(
                            "hash",
                            ((BackendProfile.ByHash) kind)
                                .key().stream().flatMap(RuleEncoder::partAndName)));
    return Stream.of(
            affinity,
            directives("request", profile.requestHeaders()),
            directives("response", profile.responseHeaders()))
        .flatMap(each -> each);
  }

  /** None for a filter that the front end's own rules apply. */
  private static Stream<List<String>> directives(Filter filter) {
    if (filter instanceof Filter.RequestHeaders headers) {
      return directives("request", headers.changes());
    }
    if (filter instanceof Filter.ResponseHeaders headers) {
      return directives("response", headers.changes());
    }
    if (filter instanceof Filter.Rewrite rewrite) {
      return Stream.of(words("rewrite", kindAndText(rewrite.path())));
    }
    if (filter instanceof Filter.FixedResponse response) {
      return Stream.of(
          List.of(
              "respond",
              Integer.toString(response.status()),
              response.contentType(),
              response.body()));
    }
    if (filter instanceof Filter.Redirect redirect) {
      Stream<String> place =
          Stream.of(
              Integer.toString(redirect.code()),
              redirect.scheme().orElse(""),
              redirect.host().map(Host::name).orElse(""),
              redirect.port().map(String::valueOf).orElse(""));
      Stream<String> path = redirect.path().map(RuleEncoder::kindAndText).orElse(Stream.of("", ""));
      return Stream.of(
          words(
              "redirect",
              Stream.of(place, path, redirect.suffix().stream()).flatMap(each -> each)));
    }
    if (filter instanceof Filter.Cors cors) {
      Stream<String> settings =
          Stream.of(
              String.join(", ", cors.methods()),
              String.join(", ", cors.headers()),
              String.join(", ", cors.exposed()),
              Boolean.toString(cors.credentials()),
              Integer.toString(cors.maxAgeSeconds()));
      return Stream.of(words("cors", Stream.concat(settings, cors.origins().stream())));
    }
    return Stream.empty();
  }

  private static Stream<List<String>> directives(String direction, HeaderChanges changes) {
    return Stream.of(
            changes.remove().stream().map(name -> List.of(direction, "del", name)),
            changes.set().stream().map(header -> header(direction, "set", header)),
            changes.add().stream().map(header -> header(direction, "add", header)))
        .flatMap(each -> each);
  }

  /** Text and the names of variables alternate, beginning with text. */
  private static List<String> header(String direction, String verb, CustomHeader header) {
    List<String> words = new ArrayList<>(List.of(direction, verb, header.name(), ""));
    for (CustomHeader.Part part : header.value()) {
      if (part instanceof CustomHeader.Variable variable) {
        words.addAll(List.of(variable.name(), ""));
      } else {
        words.set(
            words.size() - 1, words.get(words.size() - 1) + ((CustomHeader.Text) part).text());
      }
    }
    return words;
  }

  private static Stream<String> kindAndText(PathRewrite rewrite) {
    return rewrite instanceof PathRewrite.Full full
        ? Stream.of("full", full.template().value())
        : Stream.of("prefix", ((PathRewrite.Prefix) rewrite).replacement().value());
  }

  private static List<String> words(String name, Stream<String> arguments) {
    return Stream.concat(Stream.of(name), arguments).toList();
  }

  /** The kind is hashed too, since the script keeps all kinds in one cache. */
  private String store(String kind, List<List<String>> directives) {
    String text =
        directives.stream()
            .map(
                words ->
                    words.stream()
                        .map(word -> URLEncoder.encode(word, UTF_8).replace("+", "%20"))
                        .collect(Collectors.joining(",")))
            .collect(Collectors.joining("|"));
    String id = StoredNames.digest(kind + text, 32);
    texts.put(id, text);
    return id;
  }
}
