package dev.portico.cli;

import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.manifest.InputException;
import dev.portico.cli.render.TerminalText;
import java.util.Arrays;
import java.util.Collections;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The interactive commands. They need nothing from Quarkus, so they skip its startup time. */
final class UserCommands {
  private static final Set<String> NAMES = Set.of("plan", "explain", "status", "migrate");
  private static final Set<String> TAKING_A_VALUE =
      Set.of(
          "-n",
          "--namespace",
          "--context",
          "--kubeconfig",
          "--portico-namespace",
          "-o",
          "--output");

  private UserCommands() {}

  /** kubectl lets its flags stand before the command, so they are moved behind it. */
  static String[] commandFirst(String... args) {
    int at = 0;
    while (at < args.length && args[at].startsWith("-")) {
      at += TAKING_A_VALUE.contains(args[at]) ? 2 : 1;
    }
    String[] moved = args.clone();
    if (at < args.length) {
      Collections.rotate(Arrays.asList(moved).subList(0, at + 1), 1);
    }
    return moved;
  }

  static boolean include(String command) {
    return NAMES.contains(command);
  }

  static int run(Terminal terminal, String... args) {
    CommandLine root = addTo(new CommandLine(CommandSpec.create().name("portico")), terminal);
    try {
      return root.execute(args);
    } catch (VirtualMachineError | LinkageError e) {
      // Uncaught, it would exit with status 1, which means that problems were found.
      return failed(e, root.getSubcommands().getOrDefault(args[0], root));
    }
  }

  /** Adds these commands to the root, and sets the error handling of all its commands. */
  static CommandLine addTo(CommandLine root, Terminal terminal) {
    return root.addSubcommand(new PlanCommand(terminal))
        .addSubcommand(new ExplainCommand(terminal))
        .addSubcommand(new StatusCommand(terminal))
        .addSubcommand(new MigrateCommand(terminal))
        .addSubcommand(new CompletionCommand())
        .setOut(terminal.out())
        .setErr(terminal.err())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(UserCommands::usageError)
        .setExecutionExceptionHandler((failure, command, parsed) -> failed(failure, command));
  }

  private static int usageError(CommandLine.ParameterException failure, String[] args) {
    CommandLine command = failure.getCommandLine();
    printError(command, String.valueOf(failure.getMessage()));
    CommandLine.UnmatchedArgumentException.printSuggestions(failure, command.getErr());
    if (command.getParent() == null) {
      command.usage(command.getErr());
    } else {
      command.getErr().println("See " + command.getCommandSpec().qualifiedName() + " --help.");
    }
    return Main.COULD_NOT_RUN;
  }

  private static int failed(Throwable failure, CommandLine command) {
    if (failure instanceof CommandFailure
        || failure instanceof DiagnosisException
        || failure instanceof InputException) {
      printError(command, String.valueOf(failure.getMessage()));
    } else if (include(command.getCommandName()) && System.getenv("PORTICO_DEBUG") == null) {
      printError(
          command,
          command.getCommandName()
              + " failed with "
              + failure.getClass().getSimpleName()
              + ". Set PORTICO_DEBUG=1 to see where.");
    } else {
      failure.printStackTrace(command.getErr());
    }
    return Main.COULD_NOT_RUN;
  }

  private static void printError(CommandLine command, String message) {
    command.getErr().println("portico: " + TerminalText.printable(message));
  }
}
