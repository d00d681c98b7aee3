package dev.portico.cli.render;

import dev.portico.cli.render.TerminalText.Span;
import dev.portico.cli.render.TerminalText.Style;
import dev.portico.cli.report.MigrationReport;
import dev.portico.cli.report.Wording;
import java.util.List;
import java.util.stream.Stream;

/** The report of portico migrate as text. The totals come last, where they stay on the screen. */
final class MigrationText {
  private MigrationText() {}

  static void add(TerminalText page, MigrationReport report) {
    report.found().forEach(phrase -> page.line("Found " + phrase + "."));
    for (MigrationReport.Team team : report.teams()) {
      heading(page, "Namespace " + team.namespace());
      team.ingresses().forEach(entry -> ingress(page, entry));
    }
    if (!report.problems().isEmpty()) {
      heading(page, "Settings");
      report.problems().forEach(problem -> FindingText.add(page, "  ", problem));
    }
    if (!report.manifests().isEmpty()) {
      heading(page, "Manifests, which -o yaml prints alone");
      StructuredRenderer.manifests(report.manifests())
          .lines()
          .forEach(line -> page.line("  " + line));
    }
    if (!report.teams().isEmpty()) {
      page.blankLine();
      page.table(
          List.of("NAMESPACE", "WORKS", "DIFFERS", "BLOCKED"),
          report.teams().stream().map(MigrationText::row).toList());
    }
    page.blankLine();
    if (!report.otherIngresses().isEmpty()) {
      page.line(
          "Left out, as other controllers' or nobody's: "
              + Wording.join(report.otherIngresses())
              + ".");
    }
    Wording.few(report.unknown()).forEach(sentence -> page.line(new Span(Style.FAINT, sentence)));
    page.line(totals(report.totals()) + FindingText.count(report.allProblems()) + ".");
  }

  private static void heading(TerminalText page, String title) {
    page.blankLine();
    page.line(new Span(Style.BOLD, title));
  }

  private static void ingress(TerminalText page, MigrationReport.Entry entry) {
    Span verdict =
        switch (entry.verdict()) {
          case BLOCKED -> new Span(Style.RED, "  blocked  ");
          case DIFFERS -> new Span(Style.YELLOW, "  differs  ");
          case WORKS -> new Span(Style.GREEN, "  works    ");
        };
    page.line(
        verdict,
        Span.plain(entry.name()),
        new Span(
            Style.FAINT,
            entry.unchecked().isEmpty()
                ? ""
                : " (not checked: " + Wording.join(entry.unchecked()) + ")"));
    entry.problems().forEach(problem -> FindingText.add(page, "    ", problem));
  }

  private static List<Span> row(MigrationReport.Team team) {
    MigrationReport.Totals totals = team.totals();
    return Stream.of(team.namespace(), totals.works(), totals.differs(), totals.blocked())
        .map(cell -> Span.plain(cell.toString()))
        .toList();
  }

  private static String totals(MigrationReport.Totals totals) {
    long all = totals.works() + totals.differs() + totals.blocked();
    return all == 0
        ? "In all, "
        : "%s: %d working, %d differing, %d blocked. In all, "
            .formatted(
                Wording.count(all, "Ingress"), totals.works(), totals.differs(), totals.blocked());
  }
}
