package dev.portico.soak;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A fault as it happened. Times count from the start of the run.
 *
 * @param target a node, the leader's pod, or a component
 * @param announced the addresses that the node announced at the time
 * @param running when the target worked again
 * @param recovered when the rest of the cluster knew that too
 */
record FaultRecord(
    InjectedFault.Kind kind,
    String target,
    Set<String> announced,
    Duration start,
    Duration running,
    Duration recovered) {

  /** An agent notices a flush within 2 s. The rest is for a busy machine. */
  static final Duration LONGEST_REPAIR = Duration.ofSeconds(10);

  /** Until when requests to that entry point may go unanswered. Empty if they may not. */
  Optional<Duration> allowsFailuresUntil(EntryPoint entryPoint) {
    boolean usesTargetsRules =
        switch (entryPoint.type()) {
          case PROXY_POD -> false;
          case NODE_PORT -> entryPoint.location().equals(target);
          case INGRESS_ADDRESS -> true;
          case POOL_ADDRESS -> announced.contains(entryPoint.location());
        };
    return switch (kind) {
      // A dead agent leaves its rules and addresses in the kernel.
      case KILL_LEADER, RESTART_API_SERVER, STOP_ETCD, KILL_AGENT, RELOADS, NOISY_TENANT ->
          Optional.empty();
      case FLUSH_IPTABLES ->
          Optional.of(Collections.min(List.of(recovered, start.plus(LONGEST_REPAIR))))
              .filter(any -> usesTargetsRules);
      case KILL_HAPROXY ->
          entryPoint.equals(new EntryPoint(EntryPoint.Type.PROXY_POD, target))
              ? Optional.of(running)
              : Optional.of(recovered)
                  .filter(
                      any -> usesTargetsRules && entryPoint.type() != EntryPoint.Type.POOL_ADDRESS);
    };
  }
}
