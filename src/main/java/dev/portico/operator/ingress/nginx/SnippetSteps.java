package dev.portico.operator.ingress.nginx;

import dev.portico.api.ForwardingFilters.Check;
import dev.portico.api.ForwardingFilters.Step;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.routing.Regex;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the directives of nginx's rewrite module: if, return and rewrite. */
final class SnippetSteps {
  private static final int FOUND = 302;

  private final NginxSource source;

  /** Where a rewrite need not choose a location again. */
  private final boolean mayRewrite;

  SnippetSteps(NginxSource source, boolean mayRewrite) {
    this.source = source;
    this.mayRewrite = mayRewrite;
  }

  /** Empty if it is not understood. */
  Optional<Step> read(Directive directive, List<Check> when, String contentType) {
    return directive.name().equals("return") && directive.takes(1, 2)
        ? answer(directive.arguments(), when, contentType)
        : directive.name().equals("rewrite") && directive.takes(2, 3)
            ? rewrite(directive.arguments(), when)
            : Optional.empty();
  }

  /** Takes the words of an if, with their parentheses. */
  Optional<Check> condition(List<String> given) {
    List<String> words = new ArrayList<>(given);
    if (words.isEmpty()
        || !words.get(0).startsWith("(")
        || !words.get(words.size() - 1).endsWith(")")) {
      return Optional.empty();
    }
    words.set(0, words.get(0).substring(1));
    String last = words.remove(words.size() - 1);
    if (last.length() > 1) {
      words.add(last.substring(0, last.length() - 1));
    }
    if (!words.isEmpty() && words.get(0).isEmpty()) {
      words.remove(0);
    }
    if (words.isEmpty()
        || !words.get(0).matches("\\$\\w+")
        || (words.size() != 1 && words.size() != 3)) {
      return Optional.empty();
    }
    Optional<String> value = source.template(words.get(0)).ifValid();
    if (words.size() == 1) {
      return value.map(text -> new Check(text, "0?", true));
    }
    String operator = words.get(1);
    Optional<String> pattern =
        operator.matches("!?=")
            ? Optional.of(words.get(2))
                .filter(text -> !text.contains("$"))
                .map(NginxPatterns::exactly)
            : NginxPatterns.searching(words.get(2), operator.endsWith("*"))
                .ifValid()
                .filter(unused -> operator.matches("!?~\\*?"))
                .map(Regex::text);
    return value.flatMap(
        text -> pattern.map(regex -> new Check(text, regex, operator.startsWith("!"))));
  }

  private Optional<Step> answer(List<String> words, List<Check> when, String contentType) {
    if (words.size() == 1 && isUrl(words.get(0))) {
      return answer(List.of(Integer.toString(FOUND), words.get(0)), when, contentType);
    }
    return AnnotationValues.number(words.get(0), 200, 599)
        .ifValid()
        .flatMap(
            status ->
                source
                    .template(words.size() == 2 ? words.get(1) : "")
                    .ifValid()
                    .map(text -> new Step(when, status, text, contentType)));
  }

  private Optional<Step> rewrite(List<String> words, List<Check> when) {
    String flag = words.size() == 3 ? words.get(2) : "";
    Optional<Integer> status =
        Optional.ofNullable(Map.of("permanent", 301, "redirect", FOUND).get(flag))
            .or(() -> Optional.of(FOUND).filter(unused -> isUrl(words.get(1))));
    if (!flag.matches("|last|break|redirect|permanent")
        || (status.isEmpty() && !(mayRewrite && flag.equals("break")))) {
      return Optional.empty();
    }
    return NginxPatterns.searching(words.get(0), false)
        .ifValid()
        .flatMap(
            regex ->
                source
                    .template(words.get(1))
                    .ifValid()
                    .map(target -> rewriting(when, regex, target, status)));
  }

  /** A redirect gets the request's query too, unless a question mark ends the target. */
  static Step rewriting(List<Check> when, Regex pattern, String target, Optional<Integer> status) {
    List<Check> checks =
        Stream.concat(when.stream(), Stream.of(new Check("{path}", pattern.text(), false)))
            .toList();
    String location =
        target.endsWith("?")
            ? target.substring(0, target.length() - 1)
            : target + (target.contains("?") ? "&{query}" : "{query_mark}{query}");
    return new Step(checks, status.orElse(null), status.isPresent() ? location : target, null);
  }

  static boolean isUrl(String text) {
    return text.matches("(?s)(https?://|\\$scheme|\\{scheme}).*");
  }
}
