package dev.portico.dataplane.node.announce;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.dataplane.node.Programs;
import dev.portico.dataplane.node.announce.plan.Link;
import dev.portico.dataplane.node.announce.plan.Survey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads and changes the node's addresses. The kernel answers ARP and NDP for them. */
final class Interfaces {
  private static final ObjectMapper JSON = new ObjectMapper();

  private Interfaces() {}

  private static boolean hasIpv6() {
    return Files.exists(Path.of("/proc/net/if_inet6"));
  }

  static Survey survey() throws IOException, InterruptedException {
    List<JsonNode> routes = new ArrayList<>();
    show("-4", "route", "show", "scope", "link").forEach(routes::add);
    if (hasIpv6()) {
      show("-6", "route", "show").forEach(routes::add);
    }
    return Survey.of(show("address", "show"), routes);
  }

  /** One line that fails does not stop the others. */
  static void change(List<String> lines) throws IOException, InterruptedException {
    if (!lines.isEmpty()) {
      Programs.run(List.of("ip", "-force", "-batch", "-"), String.join("\n", lines) + "\n")
          .orThrow();
    }
  }

  /** Cheap enough to ask several times a second, unlike a survey. */
  static boolean hasLostCarrier(Link link) {
    try {
      return Files.readString(Path.of("/sys/class/net", link.name(), "operstate")).contains("down");
    } catch (IOException e) {
      // Without sysfs the next survey finds out.
      return false;
    }
  }

  private static JsonNode show(String... words) throws IOException, InterruptedException {
    List<String> command = Stream.concat(Stream.of("ip", "-json"), Stream.of(words)).toList();
    return JSON.readTree(Programs.run(command, "").orThrow());
  }
}
