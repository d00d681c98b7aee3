package dev.portico.agent.layer2;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.NodeInterfaces;
import dev.portico.agent.node.CommandRunner;
import dev.portico.agent.node.IpCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads and changes the node's addresses. The kernel answers ARP and NDP for them. */
final class InterfaceAddresses {
  private InterfaceAddresses() {}

  static NodeInterfaces read() throws IOException, InterruptedException {
    List<JsonNode> routes = IpCommand.routes("-4", "route", "show", "scope", "link");
    return NodeInterfaces.of(IpCommand.show("address", "show"), routes);
  }

  /** Runs the lines with {@code ip -batch}. A line that fails does not stop the others. */
  static void change(List<String> lines) throws IOException, InterruptedException {
    if (!lines.isEmpty()) {
      CommandRunner.run(List.of("ip", "-force", "-batch", "-"), String.join("\n", lines) + "\n")
          .orThrow();
    }
  }

  /** Cheap enough to call several times a second, unlike {@link #read}. */
  static boolean hasLostCarrier(EthernetLink link) {
    try {
      return Files.readString(Path.of("/sys/class/net", link.name(), "operstate")).contains("down");
    } catch (IOException e) {
      // Without sysfs, the next full read of the interfaces notices the loss.
      return false;
    }
  }
}
