package dev.portico.render;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Problem;
import dev.portico.diagnosis.Words;
import dev.portico.render.Page.Ink;
import dev.portico.render.Page.Span;
import dev.portico.report.Explanation;
import dev.portico.report.Finding;
import dev.portico.report.Link;
import dev.portico.report.PlanReport;
import dev.portico.report.Report;
import dev.portico.report.StatusReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reports for people. */
public final class Text {
  private static final int MAX_STATUS_PROBLEMS = 10;
  private static final int MAX_STATUS_PARTS = 20;

  private final Page page;

  private Text(boolean colour) {
    page = new Page(colour);
  }

  public static String of(Report report, boolean colour) {
    Text text = new Text(colour);
    if (report instanceof PlanReport plan) {
      text.plan(plan);
    } else if (report instanceof Explanation explanation) {
      text.explanation(explanation);
    } else {
      text.status((StatusReport) report);
    }
    return text.page.toString();
  }

  public static String of(List<Finding> problems) {
    Text text = new Text(false);
    problems.forEach(text::finding);
    return text.page.toString();
  }

  private void plan(PlanReport plan) {
    for (PlanReport.Balancer balancer : plan.loadBalancers()) {
      page.gap();
      page.line(
          new Span(Ink.BOLD, "LoadBalancer " + balancer.name()),
          Span.plain(" (" + balancer.provider() + ")"));
      if (!balancer.routes().isEmpty()) {
        page.table(
            Stream.concat(
                    Stream.of(
                        Page.header(
                            "HOST", "PATH", "BACKEND", "HEALTH CHECK", "CERTIFICATE", "INGRESS")),
                    balancer.routes().stream().map(Text::row))
                .toList());
      }
      if (balancer.defaultBackend() != null) {
        page.line("Anything else goes to " + balancer.defaultBackend() + ".");
      }
    }
    if (!plan.otherIngresses().isEmpty()) {
      page.gap();
      page.line(
          "Left to other controllers, unless you add --provider: "
              + Words.join(plan.otherIngresses())
              + ".");
    }
    if (!plan.problems().isEmpty()) {
      page.gap();
      plan.problems().forEach(this::finding);
    }
    page.gap();
    long routes = plan.loadBalancers().stream().mapToLong(each -> each.routes().size()).sum();
    page.line(Words.count(routes, "route") + ", " + tally(plan.problems()) + ".");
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
        route.backend() == null
            ? new Span(Ink.RED, "503 " + route.unavailable())
            : Span.plain(route.backend().toString()),
        Span.plain(requireNonNullElse(route.healthCheck(), "-")),
        Span.plain(requireNonNullElse(route.certificate(), "-") + http),
        Span.plain(route.ingress()));
  }

  /** The first line is in the form that editors and CI systems link to the file. */
  private void finding(Finding finding) {
    boolean error = finding.severity() == Problem.Severity.ERROR;
    page.line(
        new Span(
            Ink.BOLD, finding.file() == null ? "" : finding.file() + ":" + finding.line() + ": "),
        new Span(
            error ? Ink.RED : Ink.YELLOW, (error ? "error" : "warning") + ": " + finding.reason()));
    page.line("  " + finding.statement());
    if (finding.remedy() != null) {
      page.line("  " + finding.remedy());
    }
  }

  private static String tally(List<Finding> problems) {
    long errors =
        problems.stream().filter(each -> each.severity() == Problem.Severity.ERROR).count();
    return problems.isEmpty()
        ? "no problems"
        : Words.count(errors, "error") + " and " + Words.count(problems.size() - errors, "warning");
  }

  private void explanation(Explanation explanation) {
    page.line(new Span(Ink.BOLD, explanation.subject()));
    page.gap();
    Link cause = explanation.cause();
    List<List<Span>> rows = new ArrayList<>();
    for (Link link : explanation.links()) {
      rows.add(
          List.of(
              mark(link.state(), link.equals(cause)),
              Span.plain(label(link)),
              Span.plain(link.summary())));
      Stream.concat(
              link.details().stream(), Stream.ofNullable(link.equals(cause) ? null : link.remedy()))
          .forEach(
              detail ->
                  rows.add(List.of(Span.plain(""), Span.plain(""), new Span(Ink.FAINT, detail))));
    }
    page.table(rows);
    page.gap();
    String answer =
        explanation.status() == null
            ? ""
            : " The load balancer's answer is " + explanation.status() + ".";
    if (cause == null) {
      page.line(
          new Span(
              Ink.GREEN,
              explanation.verdict() == Link.State.UNKNOWN
                  ? "Nothing that can be seen is broken."
                  : "Nothing is broken."),
          Span.plain(answer));
      return;
    }
    // A request that fails before the rule never gets that answer.
    boolean answered =
        explanation.links().stream()
            .takeWhile(link -> !link.name().equals("rule"))
            .noneMatch(Link::breaks);
    page.line(
        new Span(Ink.RED, "Broken at the " + label(cause) + ": " + cause.reason() + "."),
        Span.plain(answered ? answer : ""));
    if (cause.remedy() != null) {
      page.line(cause.remedy());
    }
  }

  private static String label(Link link) {
    return link.name().replaceAll("([A-Z])", " $1").toLowerCase(Locale.ROOT);
  }

  private static Span mark(Link.State state, boolean first) {
    return switch (state) {
      case OK -> new Span(Ink.GREEN, "  ok");
      case WARNING -> new Span(Ink.YELLOW, "  warning");
      case BROKEN -> new Span(Ink.RED, first ? "> BROKEN" : "  broken");
      case UNKNOWN -> new Span(Ink.FAINT, "  unknown");
    };
  }

  private void status(StatusReport status) {
    status.problems().stream().limit(MAX_STATUS_PROBLEMS).forEach(this::finding);
    more(status.problems().size() - MAX_STATUS_PROBLEMS);
    if (!status.parts().isEmpty()) {
      page.gap();
      page.table(
          Stream.concat(
                  Stream.of(Page.header("KIND", "NAME", "READY", "STATE")),
                  shown(status.parts()).stream()
                      .map(
                          part ->
                              List.of(
                                  Span.plain(part.kind()),
                                  Span.plain(part.name()),
                                  part.ready()
                                      ? new Span(Ink.GREEN, "yes")
                                      : new Span(Ink.RED, "no"),
                                  Span.plain(part.summary()))))
              .toList());
      more(status.parts().size() - shown(status.parts()).size());
    }
    page.gap();
    status.unknown().forEach(sentence -> page.line(new Span(Ink.FAINT, sentence)));
    page.line(
        status.problems().isEmpty()
            ? "No problems" + (status.unknown().isEmpty() ? "." : " that you can see.")
            : tally(status.problems()) + ".");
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
