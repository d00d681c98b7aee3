package dev.portico.operator.addresspool.announcement.status;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.Conditions;
import dev.portico.api.StoredNames;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.pool.AnnouncedAddress;
import dev.portico.pool.NodeEligibility;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.Node;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/** Who announces an address, or why nobody does. The reasons are public. */
public record AnnouncementStatus(String status, String reason, String message) {
  public static final String CONDITION = AddressPoolNames.ANNOUNCED_CONDITION;

  private static final int MAX_ADDRESSES_IN_MESSAGE = 10;
  private static final int MAX_NODES_IN_MESSAGE = 3;

  /**
   * Why no node announces, closest to success first. Each has the name of an {@link AnnouncerRole},
   * and a text that takes the address and the nodes.
   */
  private enum NotAnnouncedReason {
    ANSWERED(
        "AddressInUse",
        "Another host answers for %s, as seen from %s. Take the address from that host or out of"
            + " the pool; the agent's log has the host's MAC address."),
    STANDBY("Electing", "An announcer for %s is being chosen from %s."),
    CORDONED("Electing", "An announcer for %s is being chosen from the cordoned %s."),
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

    NotAnnouncedReason(String reason, String text) {
      this.reason = reason;
      this.text = text;
    }
  }

  /** For all of a Service's addresses, of which there is at least one. A failing one decides. */
  public static AnnouncementStatus of(
      List<AnnouncedAddress> addresses, List<ObservedAnnouncer> announcers, List<Node> nodes) {
    List<AnnouncementStatus> all =
        addresses.stream()
            .map(each -> of(each, announcers, nodes))
            .sorted(Comparator.comparing(AnnouncementStatus::isAnnounced))
            .toList();
    String message =
        all.stream()
            .limit(MAX_ADDRESSES_IN_MESSAGE)
            .map(AnnouncementStatus::message)
            .collect(Collectors.joining(" "));
    int more = all.size() - MAX_ADDRESSES_IN_MESSAGE;
    return new AnnouncementStatus(
        all.get(0).status,
        all.get(0).reason,
        more > 0 ? message + " And " + more + " more." : message);
  }

  private static AnnouncementStatus of(
      AnnouncedAddress announced, List<ObservedAnnouncer> announcers, List<Node> nodes) {
    IpAddress address = announced.address();
    List<ObservedAnnouncer> holders = withRole(announcers, address, AnnouncerRole::answers);
    List<ObservedAnnouncer> renewing =
        announcers.stream().filter(each -> !each.isSilent()).toList();
    if (holders.stream().anyMatch(each -> !each.isSilent())) {
      return new AnnouncementStatus(
          "True",
          "Announced",
          address + " is announced by " + names(current(holders, address)) + ".");
    }
    if (!holders.isEmpty()) {
      return new AnnouncementStatus(
          "Unknown",
          "AnnouncerSilent",
          ("%s was last announced by %s, whose agent has stopped renewing its Lease. The node may"
                  + " still answer. Check that agent, and its way to the API server.")
              .formatted(address, names(holders)));
    }
    if (ObservedAnnouncer.subnets(renewing).isBroadcast(address)) {
      return new AnnouncementStatus(
          "False",
          "BroadcastAddress",
          address
              + " is the broadcast address of the nodes' subnet, which no node can announce. Use"
              + " another address.");
    }
    for (NotAnnouncedReason obstacle : NotAnnouncedReason.values()) {
      List<ObservedAnnouncer> those =
          withRole(renewing, address, AnnouncerRole.valueOf(obstacle.name())::equals);
      if (!those.isEmpty()) {
        return new AnnouncementStatus(
            "False", obstacle.reason, obstacle.text.formatted(address, names(those)));
      }
    }
    if (nodes.stream().anyMatch(node -> NodeEligibility.isSelected(node, announced.pool()))) {
      return new AnnouncementStatus(
          "False",
          "NoAgent",
          ("No agent offers to announce %s. Create the NodeAgent \"cluster\", and check that its"
                  + " pods run on the nodes that AddressPool %s selects.")
              .formatted(address, announced.pool().name()));
    }
    return new AnnouncementStatus(
        "False",
        "NoEligibleNode",
        ("No node may announce %s. One must match spec.announcement.nodeSelector of AddressPool %s,"
                + " have its network available, and lack the label %s.")
            .formatted(address, announced.pool().name(), StoredNames.EXCLUSION_LABEL));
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

  private boolean isAnnounced() {
    return status.equals("True");
  }

  /** Leaves out a holder that is handing over or has died, once its successor has reported. */
  private static List<ObservedAnnouncer> current(
      List<ObservedAnnouncer> holders, IpAddress address) {
    ToIntFunction<ObservedAnnouncer> staleness =
        each ->
            (each.isSilent() ? 4 : 0)
                + (each.hasExpired() ? 2 : 0)
                + (each.report().roleFor(address) == AnnouncerRole.RELEASING ? 1 : 0);
    int least = holders.stream().mapToInt(staleness).min().orElseThrow();
    return holders.stream().filter(each -> staleness.applyAsInt(each) == least).toList();
  }

  private static List<ObservedAnnouncer> withRole(
      List<ObservedAnnouncer> announcers, IpAddress address, Predicate<AnnouncerRole> role) {
    return announcers.stream().filter(each -> role.test(each.report().roleFor(address))).toList();
  }

  private static String names(List<ObservedAnnouncer> announcers) {
    String first =
        announcers.stream()
            .map(each -> each.report().node())
            .sorted()
            .limit(MAX_NODES_IN_MESSAGE)
            .collect(Collectors.joining(", "));
    if (announcers.size() == 1) {
      return "node " + first;
    }
    return "nodes " + first + (announcers.size() > MAX_NODES_IN_MESSAGE ? " and others" : "");
  }
}
