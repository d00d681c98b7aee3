package dev.portico.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.PathType;
import dev.portico.api.StoredNames;
import dev.portico.routing.Filter;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.WeightedTarget;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Comparator;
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
    action.foldedHost().ifPresent(host -> set.add(List.of("folded", host.name())));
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
    if (choice.checksCase()) {
      rule.add(List.of("begins", choice.key()));
    }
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
                Stream.concat(
                        rewrites.stream().flatMap(PathRewrite::groups), groupsInHeaders(choice))
                    .distinct()
                    .filter(group -> group <= regex.groupCount())
                    .forEach(
                        group ->
                            rule.add(List.of("group", group.toString(), regex.embedded(group)))));
    // As in nginx, no other change takes back a header that is added on success.
    filters(
            choice.filters().all().stream()
                .sorted(Comparator.comparing(Filter.SuccessHeaders.class::isInstance))
                .flatMap(new FilterEncoder(this)::directives))
        .ifPresent(id -> rule.add(List.of("filters", id)));
    if (choice.backends().isEmpty()) {
      rule.add(List.of("to", "1", values.admitted(choice, Optional.empty())));
    }
    choice.backends().forEach(backend -> rule.add(backend(choice, backend)));
    choice
        .canary()
        .ifPresent(
            target ->
                rule.add(
                    words(
                        "canary",
                        Stream.concat(
                            Stream.of(admitted(choice, target)),
                            filters(FilterEncoder.directives(target.profile())).stream()))));
    choice.standby().ifPresent(target -> rule.add(List.of("standby", admitted(choice, target))));
    return store("rule", rule);
  }

  private static Stream<Integer> groupsInHeaders(RouteChoice choice) {
    return choice.filters().find(Filter.RequestHeaders.class).stream()
        .flatMap(headers -> headers.changes().written())
        .flatMap(header -> header.variables().stream())
        .filter(name -> name.matches("group_[1-9]"))
        .map(name -> Integer.valueOf(name.substring("group_".length())));
  }

  private String admitted(RouteChoice choice, RouteTarget target) {
    return values.admitted(choice, Optional.of(new WeightedTarget(target, 1)));
  }

  /**
   * The key under which the inner front end finds the target's backend. It goes with the last rule
   * that has the target, so a late request cannot reach the backend's next user.
   */
  String keyOf(RouteTarget target) {
    String backend = values.backendOf(target);
    String id = StoredNames.digest("backend" + backend + target, 32);
    texts.put(id, backend);
    return id + "0";
  }

  private List<String> backend(RouteChoice choice, WeightedTarget backend) {
    Optional<String> filters =
        choice.isStream()
            ? Optional.empty()
            : filters(FilterEncoder.directives(backend.target().profile()));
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

  static Stream<String> partAndName(RequestCondition condition) {
    return Stream.of(condition.part().name().toLowerCase(Locale.ROOT), condition.name());
  }

  static List<String> words(String name, Stream<String> arguments) {
    return Stream.concat(Stream.of(name), arguments).toList();
  }

  /** The kind is hashed too, since the script keeps all kinds in one cache. */
  String store(String kind, List<List<String>> directives) {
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
