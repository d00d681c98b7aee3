package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.quarkus.test.junit.main.Launch;
import io.quarkus.test.junit.main.LaunchResult;
import io.quarkus.test.junit.main.QuarkusMainTest;
import org.junit.jupiter.api.Test;

@QuarkusMainTest
class CommandLineTest {
  @Test
  @Launch("--help")
  void helpListsTheCommands(LaunchResult result) {
    assertThat(result.getOutput()).contains("operator", "haproxy", "plan", "explain", "status");
  }

  @Test
  @Launch(
      value = {"operator", "--api-rate", "0"},
      exitCode = 2)
  void aBadOptionIsNamed(LaunchResult result) {
    assertThat(result.getErrorOutput()).contains("--api-rate must be 1 or more, not 0");
  }
}
