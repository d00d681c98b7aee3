package dev.portico.cli;

import dev.portico.cli.plan.OfflineRun;
import dev.portico.cli.plan.PlanSummary;
import dev.portico.cli.render.MermaidRenderer;
import dev.portico.cli.render.StructuredRenderer;
import dev.portico.cli.report.PlanReport;
import jakarta.enterprise.inject.Vetoed;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "plan",
    description = "Shows what manifests would do, and what is wrong with them. Needs no cluster.")
@Vetoed
final class PlanCommand implements Callable<Integer> {
  /** The machine-readable formats of a plan. */
  enum Output {
    JSON,
    YAML,
    MERMAID;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Mixin ManifestOptions manifests = new ManifestOptions();

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "For objects that name none. Default: default.")
  @Nullable String namespace;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "json: the report. yaml: the resources that would be made. mermaid: a drawing.")
  @Nullable Output output;

  @Option(
      names = "--ignore",
      paramLabel = "REASON",
      split = ",",
      description = "Leaves out the problems with this reason, such as SecretNotFound.")
  Set<String> ignored = new HashSet<>();

  private final Terminal terminal;

  PlanCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    if (manifests.input.files.isEmpty()) {
      throw new CommandFailure("Name the manifests with -f FILE, -f FOLDER or -f -.");
    }
    OfflineRun run = manifests.runOffline(terminal, namespace);
    PlanReport plan = PlanSummary.of(run, ignored);
    if (output == null || output == Output.JSON) {
      return terminal.show(plan, Optional.ofNullable(output).map(unused -> OutputFormat.JSON));
    }
    terminal.print(
        output == Output.YAML
            ? StructuredRenderer.yaml(run.resources())
            : MermaidRenderer.of(plan));
    terminal.printProblems(plan.problems());
    return Terminal.status(plan);
  }
}
