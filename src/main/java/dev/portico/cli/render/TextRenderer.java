package dev.portico.cli.render;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.render.TerminalText.Span;
import dev.portico.cli.render.TerminalText.Style;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.CommandReport;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.MigrationReport;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.StatusReport;
import dev.portico.cli.report.Wording;
import dev.portico.problem.Problem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Renders reports as text for a terminal. */
public final class TextRenderer {
  private static final int MAX_STATUS_PROBLEMS = 10;
  private static final int MAX_STATUS_NOTES = 3;
  private static final int MAX_STATUS_PARTS = 20;

  private final TerminalText page;

  private TextRenderer(boolean colour) {
    page = new TerminalText(colour);
  }

  public static String of(CommandReport report, boolean colour) {
    TextRenderer text = new TextRenderer(colour);
    if (report instanceof PlanReport plan) {
      text.plan(plan);
    } else if (report instanceof Explanation explanation) {
      text.explanation(explanation);
    } else if (report instanceof MigrationReport migration) {
      MigrationText.add(text.page, migration);
    } else {
      text.status((StatusReport) report);
    }
    return text.page.toString();
  }

  public static String of(List<Finding> problems) {
    TextRenderer text = new TextRenderer(false);
    problems.forEach(text::finding);
    return text.page.toString();
  }

  private void plan(PlanReport plan) {
    for (PlanReport.Balancer balancer : plan.loadBalancers()) {
      page.blankLine();
      page.line(
          new Span(Style.BOLD, "LoadBalancer " + balancer.name()),
          Span.plain(" (" + balancer.provider() + ")"));
      if (!balancer.routes().isEmpty()) {
        page.table(
            List.of("HOST", "PATH", "BACKEND", "HEALTH CHECK", "CERTIFICATE", "INGRESS"),
            balancer.routes().stream().flatMap(TextRenderer::rows).toList());
      }
      for (PlanReport.Passthrough each : balancer.passthroughs()) {
        page.line(
            "TLS for "
                + each.host()
                + " passes through, past its routes: "
                + each.destination()
                + " (Ingress "
                + each.ingress()
                + ").");
        each.filters().forEach(filter -> page.line("  " + filter.summary()));
      }
      if (balancer.defaultBackend() != null) {
        page.line("Anything else goes to " + balancer.defaultBackend() + ".");
      }
    }
    if (!plan.otherIngresses().isEmpty()) {
      page.blankLine();
      page.line(
          "Left to other controllers, unless you add --provider: "
              + Wording.join(plan.otherIngresses())
              + ".");
    }
    if (!plan.problems().isEmpty()) {
      page.blankLine();
      plan.problems().forEach(this::finding);
    }
    page.blankLine();
    long routes = plan.loadBalancers().stream().mapToLong(each -> each.routes().size()).sum();
    page.line(Wording.count(routes, "route") + ", " + FindingText.count(plan.problems()) + ".");
  }

  private static List<Span> row(StatusReport.Part part) {
    Span ready = part.ready() ? new Span(Style.GREEN, "yes") : new Span(Style.RED, "no");
    return List.of(
        Span.plain(part.kind()), Span.plain(part.name()), ready, Span.plain(part.summary()));
  }

  /** The route's row, and under it a line for each thing that a plain route lacks. */
  private static Stream<List<Span>> rows(PlanReport.Row route) {
    List<Span> notes = new ArrayList<>();
    route.notes().forEach(note -> notes.add(Span.plain("  " + note)));
    for (BackendShare each : route.backends()) {
      List<String> parts = new ArrayList<>(each.settings());
      if (route.backends().size() > 1) {
        parts.add(0, each.toString());
      }
      if (!parts.isEmpty()) {
        Style style = each.backend() == null ? Style.RED : Style.PLAIN;
        notes.add(new Span(style, "  " + String.join(", ", parts)));
      }
    }
    return Stream.concat(Stream.of(row(route)), notes.stream().map(note -> List.of(note)));
  }

  private static Span destination(PlanReport.Row route) {
    if (route.backend() == null) {
      return route
          .answer()
          .map(Span::plain)
          .orElse(new Span(Style.RED, "503 " + route.unavailable()));
    }
    int count = route.backends().size();
    return Span.plain(count > 1 ? count + " by weight" : route.backend().toString());
  }

  private static List<Span> row(PlanReport.Row route) {
    String http =
        switch (route.plainHttp()) {
          case SERVE -> "";
          case REDIRECT -> ", HTTP redirected";
          case REFUSE -> ", HTTP off";
        };
    return List.of(
        Span.plain(route.host()),
        Span.plain(route.paths()),
        destination(route),
        Span.plain(requireNonNullElse(route.healthCheck(), "-")),
        Span.plain(requireNonNullElse(route.certificate(), "-") + http),
        Span.plain(route.ingress()));
  }

  private void finding(Finding finding) {
    FindingText.add(page, "", finding);
  }

  private void explanation(Explanation explanation) {
    page.line(new Span(Style.BOLD, explanation.subject()));
    page.blankLine();
    ChainLink cause = explanation.cause();
    List<List<Span>> rows = new ArrayList<>();
    for (ChainLink link : explanation.links()) {
      rows.add(
          List.of(
              mark(link.state(), link.equals(cause)),
              Span.plain(label(link)),
              Span.plain(link.summary())));
      Stream.concat(
              link.details().stream(), Stream.ofNullable(link.equals(cause) ? null : link.remedy()))
          .forEach(
              detail ->
                  rows.add(List.of(Span.plain(""), Span.plain(""), new Span(Style.FAINT, detail))));
    }
    page.table(rows);
    page.blankLine();
    if (!explanation.notes().isEmpty()) {
      explanation.notes().forEach(this::finding);
      page.blankLine();
    }
    String answer =
        explanation.status() == null
            ? ""
            : " The load balancer's answer is " + explanation.status() + ".";
    if (cause == null) {
      page.line(
          new Span(
              Style.GREEN,
              explanation.verdict() == ChainLink.State.UNKNOWN
                  ? "Nothing that can be seen is broken."
                  : "Nothing is broken."),
          Span.plain(answer));
      return;
    }
    // A request that fails before the rule never gets that answer.
    boolean answered =
        explanation.links().stream()
            .takeWhile(link -> !link.name().equals("rule"))
            .noneMatch(ChainLink::breaks);
    page.line(
        new Span(Style.RED, "Broken at the " + label(cause) + ": " + cause.reason() + "."),
        Span.plain(answered ? answer : ""));
    if (cause.remedy() != null) {
      page.line(cause.remedy());
    }
  }

  private static String label(ChainLink link) {
    return link.name().replaceAll("([A-Z])", " $1").toLowerCase(Locale.ROOT);
  }

  private static Span mark(ChainLink.State state, boolean first) {
    return switch (state) {
      case OK -> new Span(Style.GREEN, "  ok");
      case WARNING -> new Span(Style.YELLOW, "  warning");
      case BROKEN -> new Span(Style.RED, first ? "> BROKEN" : "  broken");
      case UNKNOWN -> new Span(Style.FAINT, "  unknown");
    };
  }

  /** Notes come last and have a limit of their own, so that they hide no outage. */
  private void status(StatusReport status) {
    List<Finding> problems =
        status.problems().stream()
            .filter(each -> each.severity() != Problem.Severity.NOTE)
            .toList();
    List<Finding> notes = FindingText.of(Problem.Severity.NOTE, status.problems());
    findings(problems, MAX_STATUS_PROBLEMS);
    if (!status.parts().isEmpty()) {
      List<List<Span>> rows = shown(status.parts()).stream().map(TextRenderer::row).toList();
      page.blankLine();
      page.table(List.of("KIND", "NAME", "READY", "STATE"), rows);
      more(status.parts().size() - rows.size());
    }
    if (!notes.isEmpty()) {
      page.blankLine();
      findings(notes, MAX_STATUS_NOTES);
    }
    page.blankLine();
    status.unknown().forEach(sentence -> page.line(new Span(Style.FAINT, sentence)));
    page.line(
        problems.isEmpty()
            ? "No problems"
                + (status.unknown().isEmpty() ? "" : " that you can see")
                + (notes.isEmpty() ? "." : ", and " + Wording.count(notes.size(), "note") + ".")
            : FindingText.count(status.problems()) + ".");
  }

  private void findings(List<Finding> findings, int most) {
    findings.stream().limit(most).forEach(this::finding);
    more(findings.size() - most);
  }

  /** Some of each kind, and of those, the ones that are not ready first. */
  private static List<StatusReport.Part> shown(List<StatusReport.Part> parts) {
    return parts.stream()
        .collect(
            Collectors.groupingBy(StatusReport.Part::kind, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .flatMap(
            kind ->
                kind.stream()
                    .sorted(Comparator.comparing(StatusReport.Part::ready))
                    .limit(MAX_STATUS_PARTS))
        .toList();
  }

  private void more(int hidden) {
    if (hidden > 0) {
      page.line("And " + hidden + " more, which -o yaml lists.");
    }
  }
}
