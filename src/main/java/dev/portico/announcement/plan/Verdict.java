package dev.portico.announcement.plan;

import dev.portico.address.plan.Announced;
import dev.portico.address.plan.IpAddress;
import dev.portico.api.Conditions;
import dev.portico.api.Names;
import dev.portico.dataplane.node.announce.plan.Eligibility;
import dev.portico.dataplane.node.announce.plan.Roll;
import dev.portico.dataplane.node.announce.plan.Standing;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.Node;
import java.net.InetAddress;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/** Who announces an address, or why nobody does. The reasons are public. */
public record Verdict(String status, String reason, String message) {
  public static final String CONDITION = "portico.dev/Announced";

  private static final int MAX_ADDRESSES_IN_MESSAGE = 10;
  private static final int MAX_NODES_IN_MESSAGE = 3;

  /** From the standing nearest to announcing down. Each text takes the address and the nodes. */
  private enum Obstacle {
    ANSWERED(
        "AddressInUse",
        "Another host answers for %s, as seen from %s. Take the address from that host or out of"
            + " the pool; the agent's log has the host's MAC address."),
    STANDBY("Electing", "An announcer for %s is being chosen from %s."),
    PAUSED(
        "AgentNotReady",
        "%s waits for the agent on %s, which is starting, stopping or not up to date."),
    FAULT("AgentFailing", "%s cannot be set up on %s. See the agent's log there."),
    NO_LOCAL_ENDPOINT(
        "NoLocalEndpoint",
        "%s needs a ready endpoint on the node that announces it, since externalTrafficPolicy is"
            + " Local. Run a pod on %s."),
    NO_INTERFACE(
        "NoInterface",
        "%s is on the segment of no interface that is up on %s. Use addresses from the nodes' own"
            + " subnet, or name an interface in the pool's spec.announcement.interfaces.");

    private final String reason;
    private final String text;

    Obstacle(String reason, String text) {
      this.reason = reason;
      this.text = text;
    }
  }

  /** For all of a Service's addresses, of which there is at least one. A failing one decides. */
  public static Verdict of(List<Announced> addresses, List<Voice> voices, List<Node> nodes) {
    List<Verdict> all =
        addresses.stream()
            .map(each -> of(each, voices, nodes))
            .sorted(Comparator.comparing(Verdict::holds))
            .toList();
    String message =
        all.stream()
            .limit(MAX_ADDRESSES_IN_MESSAGE)
            .map(Verdict::message)
            .collect(Collectors.joining(" "));
    int more = all.size() - MAX_ADDRESSES_IN_MESSAGE;
    return new Verdict(
        all.get(0).status,
        all.get(0).reason,
        more > 0 ? message + " And " + more + " more." : message);
  }

  private static Verdict of(Announced announced, List<Voice> voices, List<Node> nodes) {
    IpAddress shown = announced.address();
    InetAddress address = shown.toInetAddress();
    List<Voice> holders = saying(voices, address, Standing::answers);
    List<Voice> heard = voices.stream().filter(each -> !each.isSilent()).toList();
    if (holders.stream().anyMatch(each -> !each.isSilent())) {
      return new Verdict(
          "True",
          "Announced",
          shown + " is announced by " + names(current(holders, address)) + ".");
    }
    if (!holders.isEmpty()) {
      return new Verdict(
          "Unknown",
          "AnnouncerSilent",
          ("%s was last announced by %s, whose agent has stopped renewing its Lease. The node may"
                  + " still answer. Check that agent, and its way to the API server.")
              .formatted(shown, names(holders)));
    }
    for (Obstacle obstacle : Obstacle.values()) {
      List<Voice> those = saying(heard, address, Standing.valueOf(obstacle.name())::equals);
      if (!those.isEmpty()) {
        return new Verdict("False", obstacle.reason, obstacle.text.formatted(shown, names(those)));
      }
    }
    if (nodes.stream().anyMatch(node -> Eligibility.isSelected(node, announced.pool()))) {
      return new Verdict(
          "False",
          "NoAgent",
          ("No agent offers to announce %s. Create the NodeAgent \"cluster\", and check that its"
                  + " pods run on the nodes that AddressPool %s selects.")
              .formatted(shown, announced.pool().name()));
    }
    return new Verdict(
        "False",
        "NoEligibleNode",
        ("No node may announce %s. One must match spec.announcement.nodeSelector of AddressPool %s,"
                + " have its network available, and lack the label %s.")
            .formatted(shown, announced.pool().name(), Names.EXCLUSION_LABEL));
  }

  /** The condition, which keeps its transition time unless the status changes. */
  public Condition condition(Optional<Condition> before, Instant now) {
    return new ConditionBuilder()
        .withType(CONDITION)
        .withStatus(status)
        .withReason(reason)
        .withMessage(message)
        .withLastTransitionTime(
            before
                .filter(each -> status.equals(each.getStatus()))
                .map(Condition::getLastTransitionTime)
                .orElse(Conditions.timestamp(now)))
        .build();
  }

  private boolean holds() {
    return status.equals("True");
  }

  /** Leaves out a holder that is handing over or has died, once its successor has spoken. */
  private static List<Voice> current(List<Voice> holders, InetAddress address) {
    ToIntFunction<Voice> doubt =
        each ->
            (each.isSilent() ? 4 : 0)
                + (each.quietMillis() > Roll.LEASE_MILLIS ? 2 : 0)
                + (each.report().on(address) == Standing.RELEASING ? 1 : 0);
    int least = holders.stream().mapToInt(doubt).min().orElseThrow();
    return holders.stream().filter(each -> doubt.applyAsInt(each) == least).toList();
  }

  private static List<Voice> saying(
      List<Voice> voices, InetAddress address, Predicate<Standing> standing) {
    return voices.stream().filter(each -> standing.test(each.report().on(address))).toList();
  }

  private static String names(List<Voice> voices) {
    String first =
        voices.stream()
            .map(each -> each.report().node())
            .sorted()
            .limit(MAX_NODES_IN_MESSAGE)
            .collect(Collectors.joining(", "));
    if (voices.size() == 1) {
      return "node " + first;
    }
    return "nodes " + first + (voices.size() > MAX_NODES_IN_MESSAGE ? " and others" : "");
  }
}
