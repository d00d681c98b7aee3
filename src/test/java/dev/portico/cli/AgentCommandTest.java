package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class AgentCommandTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --node-name=                                | Give this node's name
          --node-name=n --mode=both                   | --mode must be alongside or replace, not "both"
          --node-name=n --iptables=bpf                | --iptables must be auto, nft or legacy
          --node-name=n --external-ips=some           | --external-ips must be pools, all or none
          --node-name=n --pod-cidr=198.19.0.0/33      | --pod-cidr "198.19.0.0/33" does not have a prefix
          --node-name=n --node-port-addresses=eth0    | --node-port-addresses "eth0" is not an IP address
          --node-name=n --resync-seconds=0            | --resync-seconds must be 1 or more
          --node-name=n --health-port=65536           | --health-port must be from 1 to 65535
          --node-name=n --remove-kube-proxy-rules     | would cut Services off without --mode replace
          --node-name=n --once                        | --once goes with --remove
          """)
  void badOptionsAreRefusedBeforeAnythingIsTouched(String options, String message) {
    AgentCommand command =
        CommandLine.populateCommand(new AgentCommand(null, null, null), options.split(" "));
    assertThatThrownBy(command::call)
        .isInstanceOf(CommandFailure.class)
        .hasMessageContaining(message);
  }
}
