package dev.portico.diagnosis.status;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.StatusCondition;
import dev.portico.diagnosis.CannotTell;
import dev.portico.diagnosis.Ready;
import dev.portico.diagnosis.Seen;
import dev.portico.report.Finding;
import dev.portico.report.Link;
import dev.portico.report.StatusReport;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A status report in the making. */
final class Board {
  private final List<Finding> problems = new ArrayList<>();
  private final List<StatusReport.Part> parts = new ArrayList<>();
  private final Set<String> unknown = new LinkedHashSet<>();
  private boolean anyRead;

  /** Notes what may not be read. */
  <T> List<T> read(Seen<T> seen) {
    seen.denial().ifPresent(unknown::add);
    anyRead |= !seen.isDenied();
    return seen.items();
  }

  void unknown(String sentence) {
    unknown.add(sentence);
  }

  void add(Finding problem) {
    problems.add(problem);
  }

  /** For a link that has a reason. The object stands in if its summary names none. */
  void add(Link fault, @Nullable String object) {
    problems.add(
        Finding.of(
            fault.breaks() ? Problem.Severity.ERROR : Problem.Severity.WARNING,
            requireNonNull(fault.reason()),
            (fault.summary() + " " + requireNonNullElse(fault.remedy(), "")).strip(),
            object));
  }

  void add(StatusReport.Part part) {
    parts.add(part);
  }

  /** A row for the object, and a problem if it is not ready. */
  void add(HasMetadata object, List<StatusCondition> conditions, String summary) {
    check(object, conditions);
    parts.add(
        new StatusReport.Part(
            object.getKind(),
            object.getMetadata().getName(),
            StatusCondition.holds(conditions, StatusCondition.READY),
            summary));
  }

  void check(HasMetadata object, List<StatusCondition> conditions) {
    String name = object.getKind() + " " + ObjectKey.of(object);
    if (conditions.isEmpty()) {
      add(
          Finding.of(
              Problem.Severity.WARNING,
              "NoStatus",
              "the operator has not looked at it yet.",
              name));
    }
    Ready.failing(conditions, StatusCondition.READY)
        .ifPresent(ready -> add(Problem.Severity.ERROR, ready, name));
  }

  /** Of the problems in the condition's message, only the first is listed. */
  void add(Problem.Severity severity, StatusCondition condition, String object) {
    add(Finding.of(severity, condition.reason(), condition.message(), object));
  }

  StatusReport report() {
    if (!anyRead) {
      throw new CannotTell(
          String.join(" ", unknown.stream().filter(each -> each.contains("routetables")).toList())
              + " Name your namespace with -n.");
    }
    return new StatusReport(
        problems.stream().distinct().sorted(Comparator.comparing(Finding::severity)).toList(),
        List.copyOf(parts),
        List.copyOf(unknown));
  }
}
