package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Reply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sockets that stay open: one to each kind of a Service's addresses, in each family. */
final class Flows {
  private final Map<Peer.Path, Peer.Flow> flows = new LinkedHashMap<>();

  Flows(Testbed bed, TestService service, Protocol protocol) {
    for (TestFamily family : TestFamily.values()) {
      for (PacketTarget target :
          List.of(
              PacketTarget.CLUSTER_IP,
              PacketTarget.NODE_PORT,
              PacketTarget.LOAD_BALANCER,
              PacketTarget.EXTERNAL_IP)) {
        ClientLocation from =
            target == PacketTarget.CLUSTER_IP ? ClientLocation.POD : ClientLocation.CLIENT;
        Peer.Path path = bed.path(from, service, target, TestService.PORT, protocol, family);
        flows.put(path, bed.peer(from).open(path));
      }
    }
  }

  /** Includes masqueraded ports, which are random: equal replies mean that the flows were kept. */
  Map<Peer.Path, Reply> replies() {
    Map<Peer.Path, Reply> replies = new LinkedHashMap<>();
    flows.forEach((path, flow) -> replies.put(path, flow.ask(Testbed.TIMEOUT)));
    return replies;
  }

  /** A backend's name, "untouched" or "refused". */
  void assertGet(String outcome) {
    Map<Peer.Path, String> others = new LinkedHashMap<>();
    replies().forEach((path, reply) -> others.put(path, describe(path, reply)));
    others.values().removeIf(outcome::equals);
    assertThat(others).as("flows that do not get %s", outcome).isEmpty();
  }

  void await(String outcome) {
    Cluster.eventually(() -> assertGet(outcome));
  }

  private static String describe(Peer.Path path, Reply reply) {
    if (!(reply instanceof Reply.Arrived arrived)) {
      return ((Reply.Failed) reply).how();
    }
    return arrived.at().getPort() == path.port()
        ? "untouched"
        : ClientLocation.at(arrived.at().getAddress()).orElseThrow().toString();
  }
}
