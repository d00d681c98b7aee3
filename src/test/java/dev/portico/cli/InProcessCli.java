package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** The user's commands without the start of a JVM. */
public final class InProcessCli {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** A command's exit status and output. */
  public record Result(int status, String out, String err) {
    public <T> T as(Class<T> report) {
      assertThat(status).as(err).isLessThan(2);
      try {
        return JSON.readValue(out, report);
      } catch (JsonProcessingException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private InProcessCli() {}

  public static Result run(String input, String... arguments) {
    return run(false, input, arguments);
  }

  public static Result run(boolean colour, String input, String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input.getBytes(UTF_8)),
            new PrintWriter(out),
            new PrintWriter(err),
            colour);
    int status = UserCommands.run(terminal, UserCommands.commandFirst(arguments));
    return new Result(status, out.toString(), err.toString());
  }

  /** The command line is split at its spaces. A native executable starts at once, so it is used. */
  public static Result against(Path kubeconfig, String commandLine) {
    return Executable.isNative()
        ? Executable.against(kubeconfig, commandLine)
        : run("", (commandLine + " --kubeconfig " + kubeconfig).split(" "));
  }

  public static Explanation explain(Path kubeconfig, String arguments) {
    return against(kubeconfig, "explain -o json " + arguments).as(Explanation.class);
  }

  /** The first broken link and its reason, or else the verdict. */
  public static String cause(Explanation explanation) {
    ChainLink cause = explanation.cause();
    return cause == null ? explanation.verdict().name() : cause.name() + " " + cause.reason();
  }

  public static ChainLink link(Explanation explanation, String name) {
    return explanation.links().stream()
        .filter(link -> link.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No link " + name + " in " + explanation));
  }
}
