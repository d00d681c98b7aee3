package dev.portico.soak;

import java.time.Duration;
import java.util.List;

/**
 * Something to break.
 *
 * @param victim chooses among the nodes that the kind can hit
 * @param outage how long a stopped component stays down
 */
record Fault(Kind kind, int victim, Duration outage) implements Step.Action {
  enum Kind {
    KILL_LEADER,
    RESTART_API_SERVER,
    STOP_ETCD,
    KILL_AGENT,
    KILL_HAPROXY,
    FLUSH_IPTABLES;

    boolean hitsControlPlane() {
      return this == KILL_LEADER || this == RESTART_API_SERVER || this == STOP_ETCD;
    }
  }

  @Override
  public String lane() {
    return kind.hitsControlPlane() ? "control plane" : "data plane";
  }

  String among(List<String> nodes) {
    return nodes.get(victim % nodes.size());
  }
}
