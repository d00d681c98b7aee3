package dev.portico.operator.ingress.gke;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ProtectionWaivers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects the problems of one translation, and the first that makes its routes answer 503. */
final class ProblemCollector {
  private final LoadBalancerClassSpec classSpec;
  private final List<Problem> problems = new ArrayList<>();
  private Optional<Problem> closedBy = Optional.empty();
  private boolean instanceGroups;

  ProblemCollector(LoadBalancerClassSpec classSpec) {
    this.classSpec = classSpec;
  }

  LoadBalancerKind kind() {
    return LoadBalancerKind.of(classSpec);
  }

  void useInstanceGroups() {
    instanceGroups = true;
  }

  /** Whether the port that is being translated is reached through instance groups. */
  boolean usesInstanceGroups() {
    return instanceGroups;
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

  /** Adds the problem. If it is an error, the routes fail closed and answer 503. */
  void close(Problem problem) {
    add(problem);
    if (closedBy.isEmpty() && problem.severity() == Problem.Severity.ERROR) {
      closedBy = Optional.of(problem);
    }
  }

  void closeUnlessWaived(
      Reason reason, ObjectField field, String key, String fault, String remedy) {
    close(ProtectionWaivers.judge(reason, field, key, fault, remedy, classSpec));
  }

  void unsupported(ObjectField field, String remedy) {
    noEffect(field, "it has no effect on " + kind().describe(), remedy);
  }

  void noEffect(ObjectField field, String fault, String remedy) {
    add(Reason.NO_EFFECT.at(field, fault, remedy));
  }

  void invalid(ObjectField field, String fault, String remedy) {
    add(Reason.INVALID_CONFIG.at(field, fault, remedy));
  }

  /** Reports unknown fields, which a newer GKE may have added. */
  void unknown(ObjectField spec, Map<String, Object> fields) {
    for (String name : fields.keySet()) {
      noEffect(spec, "Portico does not know the field " + ObjectField.quote(name), "Remove it");
    }
  }

  /** Empty if the number is absent, or out of range and reported. */
  Optional<Integer> within(ObjectField field, @Nullable Long value, int min, int max) {
    if (value != null && (value < min || value > max)) {
      invalid(
          field, value + " is out of range, so the default applies", "Use " + min + " to " + max);
      return Optional.empty();
    }
    return Optional.ofNullable(value).map(Long::intValue);
  }

  /** Empty if the word is absent, or unknown and reported. */
  <T> Optional<T> oneOf(ObjectField field, @Nullable String keyword, Map<String, T> meanings) {
    if (keyword == null || keyword.isEmpty()) {
      return Optional.empty();
    }
    if (!meanings.containsKey(keyword)) {
      invalid(
          field,
          ObjectField.quote(keyword) + " is unknown, so the default applies",
          "Use one of " + String.join(", ", new TreeSet<>(meanings.keySet())));
    }
    return Optional.ofNullable(meanings.get(keyword));
  }
}
