package dev.portico.gke;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.routing.Waivers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The problems of one translation, and the first of them that closes its routes. */
final class Findings {
  private final LoadBalancerClassSpec rules;
  private final List<Problem> problems = new ArrayList<>();
  private Optional<Problem> closedBy = Optional.empty();

  Findings(LoadBalancerClassSpec rules) {
    this.rules = rules;
  }

  Platform platform() {
    return Platform.of(rules);
  }

  boolean usesInstanceGroups() {
    return rules.gcp() != null && rules.gcp().usesInstanceGroups();
  }

  List<Problem> problems() {
    return List.copyOf(problems);
  }

  Optional<Problem> closedBy() {
    return closedBy;
  }

  void add(Problem problem) {
    problems.add(problem);
  }

  /** A warning closes nothing. */
  void close(Problem problem) {
    add(problem);
    if (closedBy.isEmpty() && problem.severity() == Problem.Severity.ERROR) {
      closedBy = Optional.of(problem);
    }
  }

  void closeUnlessWaived(Reason reason, Field field, String key, String fault, String remedy) {
    close(Waivers.judge(reason, field, key, fault, remedy, rules));
  }

  void unsupported(Field field, String remedy) {
    add(Reason.NO_EFFECT.at(field, "it has no effect on " + platform().describe(), remedy));
  }

  void invalid(Field field, String fault, String remedy) {
    add(Reason.INVALID_CONFIG.at(field, fault, remedy));
  }

  /** Fields that a newer GKE may have added. */
  void unknown(Field spec, Map<String, Object> fields) {
    fields
        .keySet()
        .forEach(
            name ->
                add(
                    Reason.NO_EFFECT.at(
                        spec,
                        "Portico does not know the field " + Field.quote(name),
                        "Remove it")));
  }

  /** Empty if the number is absent, or out of range and reported. */
  Optional<Integer> within(Field field, @Nullable Long value, int least, int most) {
    if (value != null && (value < least || value > most)) {
      invalid(
          field,
          value + " is out of range, so the default applies",
          "Use " + least + " to " + most);
      return Optional.empty();
    }
    return Optional.ofNullable(value).map(Long::intValue);
  }

  /** Empty if the word is absent, or unknown and reported. */
  <T> Optional<T> oneOf(Field field, @Nullable String word, Map<String, T> meanings) {
    if (word == null || word.isEmpty()) {
      return Optional.empty();
    }
    if (!meanings.containsKey(word)) {
      invalid(
          field,
          Field.quote(word) + " is unknown, so the default applies",
          "Use one of " + String.join(", ", new TreeSet<>(meanings.keySet())));
    }
    return Optional.ofNullable(meanings.get(word));
  }
}
