package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.TestLauncher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The built executable, run as a command. */
public final class Executable {
  private Executable() {}

  static boolean isNative() {
    return TestLauncher.executable().isPresent();
  }

  /** The command line is split at its spaces. */
  public static InProcessCli.Result against(Path kubeconfig, String commandLine) {
    return run(Map.of(), (commandLine + " --kubeconfig " + kubeconfig).split(" "));
  }

  static InProcessCli.Result run(Map<String, String> environment, String... arguments) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Stream.concat(Stream.of("timeout", "120"), PorticoProcess.command(arguments).stream())
                .toList());
    builder.environment().putAll(environment);
    try {
      Path err = Files.createTempFile("portico", ".err");
      try {
        Process process = builder.redirectError(err.toFile()).start();
        process.getOutputStream().close();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new InProcessCli.Result(
            process.onExit().join().exitValue(), out, Files.readString(err));
      } finally {
        Files.delete(err);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A native executable that lacks reflection data would fail, or leave fields out. */
  public static void assertAnswersAsInProcess(Path kubeconfig, String commandLine) {
    for (String format : List.of("", " -o json", " -o yaml")) {
      String whole = commandLine + format;
      Cluster.eventually(
          () -> {
            InProcessCli.Result expected =
                InProcessCli.run("", (whole + " --kubeconfig " + kubeconfig).split(" "));
            assertThat(expected.err()).isEmpty();
            assertThat(against(kubeconfig, whole)).as(whole).isEqualTo(expected);
          });
    }
  }
}
