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
  static final int PROBLEMS_FOUND = 1;
  static final int COULD_NOT_RUN = 2;

  private static final Set<String> DAEMONS = Set.of("operator", "agent", "haproxy");
  private static final Set<String> HELP_FLAGS = Set.of("-h", "--help", "-V", "--version");

  /** With this flag, the agent is a one-off command and not a daemon. */
  private static final String ONCE = "--once";

  private final CommandLine.IFactory factory;

  @Inject
  Main(CommandLine.IFactory factory) {
    this.factory = factory;
  }

  public static void main(String... given) {
    String[] args = UserCommands.commandFirst(given);
    String command =
        args.length == 0 || Arrays.stream(args).anyMatch(HELP_FLAGS::contains) ? "" : args[0];
    if (UserCommands.include(command)) {
      // The log has no handler yet, and would print what it has queued when the process ends.
      java.util.logging.Logger.getLogger("").setLevel(java.util.logging.Level.OFF);
      System.exit(UserCommands.run(Terminal.system(), args));
    }
    // Quarkus opens its port and its log before any command is parsed.
    if (!DAEMONS.contains(command) || Arrays.asList(args).contains(ONCE)) {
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
    CommandLine root =
        UserCommands.addTo(new CommandLine(PorticoCommand.class, factory), Terminal.system());
    if (args.length > 0 && args[0].equals(CompletionCandidates.COMMAND)) {
      CompletionCandidates.of(root, Arrays.asList(args).subList(1, args.length))
          .forEach(root.getOut()::println);
      return 0;
    }
    return root.execute(args);
  }
}
