package dev.portico.cli;

import dev.portico.diagnosis.status.Overview;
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
  @Mixin ViewOptions view = new ViewOptions();

  private final Terminal terminal;

  StatusCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    return terminal.show(view.live(Overview::of), Optional.ofNullable(view.format));
  }
}
