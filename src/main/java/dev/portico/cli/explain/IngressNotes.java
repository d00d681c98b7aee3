package dev.portico.cli.explain;

import dev.portico.api.RouteTable;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import java.util.regex.Pattern;

/** Adds to a URL's explanation the notes of the Ingress whose rule wins. */
public final class IngressNotes {
  private static final Pattern INGRESS =
      Pattern.compile("Ingress ([-a-z0-9]+/[-.a-z0-9]*[a-z0-9])");

  private IngressNotes() {}

  public static Explanation add(Explanation explanation, DiagnosisContext context) {
    return explanation.with(
        explanation.links().stream()
            .filter(link -> link.name().equals("rule"))
            .flatMap(link -> INGRESS.matcher(link.summary()).results())
            .limit(1)
            .map(named -> ObjectKey.parse(named.group(1)))
            .flatMap(
                key ->
                    context.listWidest(RouteTable.class).result().items().stream()
                        .filter(table -> table.sourceKey().equals(key)))
            .flatMap(table -> table.statusOrEmpty().problems().stream())
            .filter(problem -> problem.severity() == Problem.Severity.NOTE)
            .map(Finding::of)
            .toList());
  }
}
