package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.cli.render.StructuredRenderer;
import dev.portico.cli.render.TextRenderer;
import dev.portico.cli.report.CommandReport;
import dev.portico.cli.report.Finding;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;

/** Where a command reads and writes. */
record Terminal(InputStream in, PrintWriter out, PrintWriter err, boolean colour) {
  /** picocli asks whether there is a terminal, and honours NO_COLOR and CLICOLOR_FORCE. */
  static Terminal system() {
    return new Terminal(
        System.in,
        new PrintWriter(System.out, true, UTF_8),
        new PrintWriter(System.err, true, UTF_8),
        picocli.CommandLine.Help.Ansi.AUTO.enabled());
  }

  /** Returns the exit status. */
  int show(CommandReport report, Optional<OutputFormat> format) {
    print(
        format
            .map(
                chosen ->
                    chosen == OutputFormat.JSON
                        ? StructuredRenderer.json(report)
                        : StructuredRenderer.yaml(report))
            .orElseGet(() -> TextRenderer.of(report, colour)));
    return status(report);
  }

  void print(String text) {
    out.print(text);
    out.flush();
  }

  /**
   * Prints to standard error, for when standard output holds resources or a diagram. It uses no
   * colour, since standard error may be a file.
   */
  void printProblems(List<Finding> problems) {
    err.print(TextRenderer.of(problems));
    err.flush();
  }

  static int status(CommandReport report) {
    return report.passes() ? 0 : Main.PROBLEMS_FOUND;
  }
}
