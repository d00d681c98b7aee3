package dev.portico.cli;

import io.quarkus.runtime.ApplicationLifecycleManager;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import jakarta.inject.Inject;
import java.util.Arrays;
import java.util.Set;
import picocli.CommandLine;

/** Exit status: 0 fine, 1 problems found, 2 could not run. */
@QuarkusMain
public final class Main implements QuarkusApplication {
  static final int COULD_NOT_RUN = 2;

  private static final Set<String> DAEMONS = Set.of("operator", "agent", "haproxy");
  private static final Set<String> HELP_FLAGS = Set.of("-h", "--help", "-V", "--version");

  private final CommandLine.IFactory factory;

  @Inject
  Main(CommandLine.IFactory factory) {
    this.factory = factory;
  }

  public static void main(String... args) {
    // Quarkus opens its port and its log before any command is parsed.
    if (args.length == 0
        || !DAEMONS.contains(args[0])
        || Arrays.stream(args).anyMatch(HELP_FLAGS::contains)) {
      System.setProperty("quarkus.http.host-enabled", "false");
      System.setProperty("quarkus.log.console.enabled", "false");
    }
    Quarkus.run(
        Main.class,
        (status, failure) ->
            ApplicationLifecycleManager.getDefaultExitCodeHandler()
                .accept(failure == null ? status : COULD_NOT_RUN, failure),
        args);
  }

  @Override
  public int run(String... args) {
    return new CommandLine(PorticoCommand.class, factory)
        .setExecutionExceptionHandler(Main::explain)
        .execute(args);
  }

  private static int explain(
      Exception failure, CommandLine command, CommandLine.ParseResult parsed) {
    if (failure instanceof CannotRun) {
      command.getErr().println("portico: " + failure.getMessage());
    } else {
      failure.printStackTrace(command.getErr());
    }
    return COULD_NOT_RUN;
  }
}
