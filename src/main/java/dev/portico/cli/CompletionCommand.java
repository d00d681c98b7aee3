package dev.portico.cli;

import static java.util.Objects.requireNonNull;

import jakarta.enterprise.inject.Vetoed;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "completion", description = "Prints a script that completes commands and options.")
@Vetoed
final class CompletionCommand implements Runnable {
  /** The program that the script is for. */
  enum Shell {
    BASH,
    ZSH,
    KUBECTL;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** kubectl runs a script of this name with the words so far; see {@link CompletionCandidates}. */
  private static final String FOR_KUBECTL =
      """
      #!/bin/sh
      # Save this as kubectl_complete-portico, on your PATH and executable.
      exec kubectl portico __complete "$@"
      """;

  @Parameters(paramLabel = "SHELL", description = "One of ${COMPLETION-CANDIDATES}.")
  Shell shell = Shell.BASH;

  @Spec @Nullable CommandSpec spec;

  @Override
  public void run() {
    CommandLine root = requireNonNull(spec).root().commandLine();
    root.getOut().print(shell == Shell.KUBECTL ? FOR_KUBECTL : AutoComplete.bash("portico", root));
    root.getOut().flush();
  }
}
