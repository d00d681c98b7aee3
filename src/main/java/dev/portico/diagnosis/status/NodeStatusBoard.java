package dev.portico.diagnosis.status;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.ObjectKey;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.service.AddressLinks;
import io.fabric8.kubernetes.api.model.Service;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Pools, agents, and the Services that they fail. */
final class NodeStatusBoard {
  private NodeStatusBoard() {}

  static void fill(Board board, Viewpoint view) {
    for (AddressPool pool : board.read(view.lookup().list(AddressPool.class, ""))) {
      AddressPoolStatus status = pool.statusOrEmpty();
      board.add(
          pool,
          status.conditions(),
          Words.join(pool.getSpec().addresses())
              + ": "
              + status.used()
              + " used"
              + free("IPv4", status.ipv4())
              + free("IPv6", status.ipv6()));
    }
    for (NodeAgent agent : board.read(view.lookup().list(NodeAgent.class, ""))) {
      NodeAgentStatus status = agent.statusOrEmpty();
      boolean replaces = agent.modeInForce() == NodeAgentSpec.Mode.REPLACE;
      board.add(
          agent,
          status.conditions(),
          (replaces ? "in place of" : "alongside")
              + " kube-proxy, serving on "
              + status.readyNodes()
              + " of "
              + Words.count(status.desiredNodes(), "node"));
    }
    board.read(view.widest(Service.class).seen()).stream()
        .filter(service -> view.asksAbout(ObjectKey.of(service)))
        .forEach(
            service ->
                Stream.concat(
                        AddressLinks.assignment(service).stream(),
                        AddressLinks.announcer(service).stream())
                    .filter(link -> link.reason() != null)
                    .forEach(link -> board.add(link, "Service " + ObjectKey.of(service))));
  }

  private static String free(String family, AddressPoolStatus.@Nullable Usage usage) {
    return usage == null ? "" : ", " + usage.free() + " " + family + " free";
  }
}
