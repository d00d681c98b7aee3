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
    FLUSH_IPTABLES;

    boolean targetsControlPlane() {
      return this == KILL_LEADER || this == RESTART_API_SERVER || this == STOP_ETCD;
    }
  }

  @Override
  public String queue() {
    return kind.targetsControlPlane() ? "control plane" : "data plane";
  }

  String pickNode(List<String> nodes) {
    return nodes.get(nodeIndex % nodes.size());
  }
}
