package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Processes;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompletionTest {
  @Test
  void bashCompletesCommandsOptionsAndValues() {
    String script = InProcessCli.run("", "completion", "bash").out();
    String ask =
        """
        compopt() { :; }
        ask() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE="$*"; _complete_portico; echo "${COMPREPLY[*]}"; }
        ask portico ex
        ask portico status --kube
        ask portico plan --provider h
        """;
    assertThat(Processes.run(script + ask, List.of("bash")).orThrow().lines().map(String::strip))
        .containsExactly("explain", "--kubeconfig", "haproxy");
  }
}
