package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ClusterOptionsTest {
  @CommandLine.Command
  static final class Daemonlike {
    @CommandLine.Mixin ClusterOptions cluster = new ClusterOptions();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "192.0.2.1:6443",
        "http://192.0.2.1",
        "https://",
        "https://192.0.2.1:99999",
        "https://user:hunter2@192.0.2.1",
        "https://user:hunter2 @192.0.2.1"
      })
  void aBadApiAddressIsRefusedWithoutBeingQuoted(String url) {
    assertThatThrownBy(() -> new CommandLine(new Daemonlike()).parseArgs("--api-server", url))
        .hasMessageContaining("must be like https://192.0.2.1:6443")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aRateOfNothingIsRefused() {
    assertThatThrownBy(() -> new CommandLine(new Daemonlike()).parseArgs("--api-rate", "0"))
        .hasMessage("--api-rate must be 1 or more, not 0");
  }
}
