package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.render.Structured;
import dev.portico.render.Text;
import dev.portico.report.Finding;
import dev.portico.report.Report;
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
  int show(Report report, Optional<Format> format) {
    print(
        format
            .map(
                chosen -> chosen == Format.JSON ? Structured.json(report) : Structured.yaml(report))
            .orElseGet(() -> Text.of(report, colour)));
    return status(report);
  }

  void print(String text) {
    out.print(text);
    out.flush();
  }

  /** For when the output proper is something else. Standard error may be a file. */
  void complain(List<Finding> problems) {
    err.print(Text.of(problems));
    err.flush();
  }

  static int status(Report report) {
    return report.passes() ? 0 : Main.PROBLEMS_FOUND;
  }
}
