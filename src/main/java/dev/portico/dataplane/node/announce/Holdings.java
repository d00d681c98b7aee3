package dev.portico.dataplane.node.announce;

import static java.util.Objects.requireNonNull;

import dev.portico.address.plan.AddressUse;
import dev.portico.dataplane.node.announce.plan.Link;
import dev.portico.dataplane.node.announce.plan.Survey;
import dev.portico.dataplane.node.announce.plan.Survey.Placement;
import dev.portico.dataplane.node.announce.plan.Wanted;
import dev.portico.dataplane.node.iptables.Backend;
import dev.portico.routing.Family;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The addresses on the node's interfaces. None is added before its guard, or outlives it. */
final class Holdings {
  private static final long SURVEY_MILLIS = 5000;
  private static final long RETRY_MILLIS = 1000;

  /** A link that has just gone down often comes straight back. */
  private static final long HURRY_MILLIS = 30_000;

  private final Faults faults;
  private final Map<Family, Guard> guards = new EnumMap<>(Family.class);
  private Survey survey;
  private long surveyedAt;
  private long retryAt;
  private long hurryUntil;

  Holdings(Backend backend, Faults faults, long now) throws IOException, InterruptedException {
    this.faults = faults;
    Stream.of(Family.values()).forEach(each -> guards.put(each, new Guard(each, backend)));
    survey = Interfaces.survey();
    surveyedAt = now;
    retryAt = now;
    hurryUntil = now;
  }

  /** Recent, and never showing one of these links as up when it is not. */
  Survey survey(Collection<Link> inUse, long now) throws InterruptedException {
    if (inUse.stream().distinct().anyMatch(Interfaces::hasLostCarrier)) {
      hurryUntil = now + HURRY_MILLIS;
      resurvey(now);
    } else if (now - surveyedAt >= (now - hurryUntil < 0 ? RETRY_MILLIS : SURVEY_MILLIS)) {
      resurvey(now);
    }
    return survey;
  }

  /** Returns the addresses that are on an interface afterwards. */
  Set<InetAddress> keep(List<Placement> placements, Map<InetAddress, Wanted> wanted, long now)
      throws InterruptedException {
    Set<InetAddress> before = survey.held();
    if (now - retryAt < 0) {
      return before;
    }
    List<Placement> safe = new ArrayList<>(placements);
    for (Family family : Family.values()) {
      Map<InetAddress, Set<AddressUse.Port>> ports = new HashMap<>();
      Stream.concat(before.stream(), placements.stream().map(Placement::address))
          .filter(each -> Family.of(each) == family)
          .forEach(
              each ->
                  ports.put(each, wanted.containsKey(each) ? wanted.get(each).ports() : Set.of()));
      try {
        requireNonNull(guards.get(family)).keep(ports, now);
      } catch (IOException e) {
        failed("guard the announced addresses", e, now);
        safe.removeIf(
            each -> ports.containsKey(each.address()) && !before.contains(each.address()));
      }
    }
    List<String> changes = survey.changesTo(safe);
    if (!changes.isEmpty()) {
      try {
        Interfaces.change(changes);
      } catch (IOException e) {
        failed("change the node's addresses", e, now);
      }
      resurvey(now);
    }
    return survey.held();
  }

  boolean isEmpty() {
    return survey.placed().isEmpty() && guards.values().stream().allMatch(Guard::isEmpty);
  }

  private void resurvey(long now) throws InterruptedException {
    surveyedAt = now;
    try {
      survey = Interfaces.survey();
    } catch (IOException e) {
      failed("read the node's addresses", e, now);
    }
  }

  private void failed(String action, IOException cause, long now) {
    faults.report(action, cause.getMessage(), now);
    retryAt = now + RETRY_MILLIS;
  }
}
