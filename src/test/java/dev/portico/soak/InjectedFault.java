package dev.portico.soak;

import java.time.Duration;
import java.util.List;

/**
 * A fault to inject.
 *
 * @param nodeIndex chooses among the nodes that this kind of fault can target
 * @param outage how long a stopped component stays down
 */
record InjectedFault(Kind kind, int nodeIndex, Duration outage) implements SoakStep.Action {
  enum Kind {
    KILL_LEADER,
    RESTART_API_SERVER,
    STOP_ETCD,
    KILL_AGENT,
    KILL_HAPROXY,
    FLUSH_IPTABLES,
    RELOADS,
    NOISY_TENANT;

    /** The faults of one queue strike one after the other. */
    String queue() {
      return switch (this) {
        case KILL_LEADER, RESTART_API_SERVER, STOP_ETCD -> "control plane";
        case KILL_AGENT, KILL_HAPROXY, FLUSH_IPTABLES -> "data plane";
        case RELOADS, NOISY_TENANT -> name();
      };
    }
  }

  @Override
  public String queue() {
    return kind.queue();
  }

  String pickNode(List<String> nodes) {
    return nodes.get(nodeIndex % nodes.size());
  }
}
