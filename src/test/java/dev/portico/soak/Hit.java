package dev.portico.soak;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A fault as it happened. Times count from the start of the run.
 *
 * @param victim a node, the leader's pod, or a component
 * @param announced the addresses that the node announced at the time
 * @param running when the victim worked again
 * @param over when the rest of the cluster knew that too
 */
record Hit(
    Fault.Kind kind,
    String victim,
    Set<String> announced,
    Duration start,
    Duration running,
    Duration over) {

  /** An agent notices a flush within 2 s. The rest is for a busy machine. */
  static final Duration LONGEST_REPAIR = Duration.ofSeconds(10);

  /** Until when requests on that way may go unanswered, if at all. */
  Optional<Duration> excusesUntil(Way way) {
    boolean byItsRules =
        switch (way.entry()) {
          case PROXY_POD -> false;
          case NODE_PORT -> way.place().equals(victim);
          case INGRESS_ADDRESS -> true;
          case POOL_ADDRESS -> announced.contains(way.place());
        };
    return switch (kind) {
      // A dead agent leaves its rules and addresses in the kernel.
      case KILL_LEADER, RESTART_API_SERVER, STOP_ETCD, KILL_AGENT -> Optional.empty();
      case FLUSH_IPTABLES ->
          Optional.of(Collections.min(List.of(over, start.plus(LONGEST_REPAIR))))
              .filter(any -> byItsRules);
      case KILL_HAPROXY ->
          way.equals(new Way(Way.Entry.PROXY_POD, victim))
              ? Optional.of(running)
              : Optional.of(over)
                  .filter(any -> byItsRules && way.entry() != Way.Entry.POOL_ADDRESS);
    };
  }
}
