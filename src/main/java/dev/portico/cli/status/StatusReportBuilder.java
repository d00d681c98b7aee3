package dev.portico.cli.status;

import static java.util.Objects.requireNonNull;

import dev.portico.api.StatusCondition;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.FailingConditions;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Collects the rows and problems of a status report. */
final class StatusReportBuilder {
  private static final ProblemText NO_STATUS =
      new ProblemText(Optional.empty(), "the operator has not looked at it yet.", "");

  private final List<Finding> problems = new ArrayList<>();
  private final List<StatusReport.Part> parts = new ArrayList<>();
  private final Set<String> unknown = new LinkedHashSet<>();
  private boolean anyRead;

  /** Returns the items, and notes a forbidden read for the report. */
  <T> List<T> read(ReadResult<T> result) {
    result.denial().ifPresent(unknown::add);
    anyRead |= !result.isDenied();
    return result.items();
  }

  void unknown(String sentence) {
    unknown.add(sentence);
  }

  void add(Finding problem) {
    problems.add(problem);
  }

  /** A link that is broken, and belongs to no object. */
  void add(ChainLink link) {
    ProblemText text =
        new ProblemText(Optional.empty(), link.summary(), requireNonNull(link.remedy()));
    add(Finding.of(Problem.Severity.ERROR, requireNonNull(link.reason()), text, null));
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
            StatusCondition.holds(conditions, ConditionTypes.READY),
            summary));
  }

  void check(HasMetadata object, List<StatusCondition> conditions) {
    String name = object.getKind() + " " + ObjectKey.of(object);
    if (conditions.isEmpty()) {
      add(Finding.of(Problem.Severity.WARNING, "NoStatus", NO_STATUS, name));
    }
    FailingConditions.find(conditions, ConditionTypes.READY)
        .ifPresent(ready -> add(Problem.Severity.ERROR, ready, name));
  }

  /** Of the problems in the condition's message, only the first is listed. */
  void add(Problem.Severity severity, StatusCondition condition, String object) {
    add(Finding.of(severity, condition.reason(), condition.message(), object));
  }

  StatusReport report() {
    if (!anyRead) {
      throw new DiagnosisException(
          String.join(" ", unknown.stream().filter(each -> each.contains("routetables")).toList())
              + " Name your namespace with -n.");
    }
    return new StatusReport(
        problems.stream().distinct().sorted(Comparator.comparing(Finding::severity)).toList(),
        List.copyOf(parts),
        List.copyOf(unknown));
  }
}
