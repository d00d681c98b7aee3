package dev.portico.cli.render;

import dev.portico.cli.render.TerminalText.Span;
import dev.portico.cli.render.TerminalText.Style;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.Wording;
import dev.portico.problem.Problem;
import java.util.List;

/** Problems as text, the same for every command. */
final class FindingText {
  private FindingText() {}

  /** The first line is in the form that editors and CI systems link to the file. */
  static void add(TerminalText page, String indent, Finding finding) {
    Span severity =
        switch (finding.severity()) {
          case ERROR -> new Span(Style.RED, "error: " + finding.reason());
          case WARNING -> new Span(Style.YELLOW, "warning: " + finding.reason());
          case NOTE -> new Span(Style.FAINT, "note: " + finding.reason());
        };
    page.line(
        Span.plain(indent),
        new Span(
            Style.BOLD, finding.file() == null ? "" : finding.file() + ":" + finding.line() + ": "),
        severity);
    page.line(indent + "  " + finding.statement());
    if (finding.remedy() != null) {
      page.line(indent + "  " + finding.remedy());
    }
  }

  /** Notes are named only if there are any. */
  static String count(List<Finding> findings) {
    String errors = Wording.count(of(Problem.Severity.ERROR, findings).size(), "error");
    String warnings = Wording.count(of(Problem.Severity.WARNING, findings).size(), "warning");
    int notes = of(Problem.Severity.NOTE, findings).size();
    String andNotes = notes == 0 ? "" : " and " + Wording.count(notes, "note");
    return Finding.onlyNotes(findings)
        ? "no problems" + andNotes
        : errors + (notes == 0 ? " and " : ", ") + warnings + andNotes;
  }

  static List<Finding> of(Problem.Severity severity, List<Finding> findings) {
    return findings.stream().filter(each -> each.severity() == severity).toList();
  }
}
