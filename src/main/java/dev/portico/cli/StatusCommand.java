package dev.portico.cli;

import dev.portico.cli.status.ClusterStatus;
import jakarta.enterprise.inject.Vetoed;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    description = "Shows load balancers, pools, agents and APIs, problems first.")
@Vetoed
final class StatusCommand implements Callable<Integer> {
  @Mixin DiagnosisOptions options = new DiagnosisOptions();

  private final Terminal terminal;

  StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    return terminal.show(options.live(ClusterStatus::of), Optional.ofNullable(options.format));
  }
}
