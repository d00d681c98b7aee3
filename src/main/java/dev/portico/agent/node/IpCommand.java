package dev.portico.agent.node;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.agent.services.NodeNetwork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads the node's interfaces and routes with {@code ip}. */
public final class IpCommand {
  private static final ObjectMapper JSON = new ObjectMapper();

  private IpCommand() {}

  public static NodeNetwork network() throws IOException, InterruptedException {
    List<JsonNode> routes = routes("-4", "route", "show");
    return NodeNetwork.of(show("-details", "address", "show"), routes);
  }

  /** The IPv4 routes that these arguments list, and all IPv6 routes if the kernel has IPv6. */
  public static List<JsonNode> routes(String... ipv4Arguments)
      throws IOException, InterruptedException {
    List<JsonNode> routes = new ArrayList<>();
    show(ipv4Arguments).forEach(routes::add);
    if (Files.exists(Path.of("/proc/net/if_inet6"))) {
      show("-6", "route", "show").forEach(routes::add);
    }
    return routes;
  }

  public static JsonNode show(String... words) throws IOException, InterruptedException {
    List<String> command = Stream.concat(Stream.of("ip", "-json"), Stream.of(words)).toList();
    return JSON.readTree(CommandRunner.run(command, "").orThrow());
  }
}
