package dev.portico.operator.loadbalancer.gcp.resources;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Create, wait, switch, wait, delete. Config Connector orders nothing, and a deletion that the
 * cloud refuses cannot be taken back. The steps follow from the objects alone, so a process that is
 * killed between any two of them loses nothing.
 */
public final class CloudWriteOrder {
  private CloudWriteOrder() {}

  /** The steps that are safe now, in any order. Call again when an object has changed. */
  public static List<CloudWrite> next(
      Collection<DesiredObject> wanted,
      Map<String, ObservedObject> found,
      Predicate<String> usedElsewhere) {
    Set<String> wantedNames = wanted.stream().map(DesiredObject::name).collect(Collectors.toSet());
    Set<String> used = new HashSet<>(wantedNames);
    wanted.forEach(each -> used.addAll(each.references()));
    found.values().forEach(each -> used.addAll(each.uses()));

    // Within a kind, deletions come first, since they may free the quota that a creation needs.
    List<CloudWrite> steps = new ArrayList<>();
    found.values().stream()
        .filter(each -> !each.object().isMarkedForDeletion())
        .filter(each -> !used.contains(each.name()) && !usedElsewhere.test(each.name()))
        .filter(each -> !awaitsSuccessor(each, wanted, found))
        .sorted(
            Comparator.comparing(ObservedObject::kind)
                .reversed()
                .thenComparing(ObservedObject::name))
        .forEach(each -> steps.add(new CloudWrite.Delete(each)));
    wanted.stream()
        .filter(each -> !each.deferred())
        .sorted(Comparator.comparing(DesiredObject::kind).thenComparing(DesiredObject::name))
        .forEach(each -> write(each, wantedNames, found).ifPresent(steps::add));
    return steps;
  }

  /** Of objects that are all to go, those that can go now. */
  public static List<ObservedObject> deletable(Map<String, ObservedObject> found) {
    return next(List.of(), found, name -> false).stream()
        .map(step -> ((CloudWrite.Delete) step).found())
        .toList();
  }

  static boolean isDone(DesiredObject wanted, Map<String, ObservedObject> found) {
    ObservedObject actual = found.get(wanted.name());
    return !wanted.deferred() && actual != null && actual.isApplied() && actual.matches(wanted);
  }

  private static Optional<CloudWrite> write(
      DesiredObject wanted, Set<String> wantedNames, Map<String, ObservedObject> found) {
    ObservedObject actual = found.get(wanted.name());
    if (actual != null && (actual.object().isMarkedForDeletion() || actual.matches(wanted))) {
      return Optional.empty();
    }
    if (actual != null && actual.needsNewObject(wanted)) {
      return Optional.of(new CloudWrite.Abandon(actual));
    }
    Set<String> before = actual == null ? Set.of() : JsonSpecs.references(actual.spec());
    Set<String> after = wanted.references();
    for (String name : after) {
      ObservedObject target = found.get(name);
      boolean usable = target == null ? !wantedNames.contains(name) : target.isApplied();
      if (!usable && !before.contains(name)) {
        return Optional.empty();
      }
    }
    Set<String> dropped = new TreeSet<>(actual == null ? Set.of() : actual.uses());
    dropped.removeIf(name -> after.contains(name) || name.startsWith(RouteActions.MATCHER_PREFIX));
    return Optional.of(new CloudWrite.Write(wanted, dropped));
  }

  /** Nothing refers to a forwarding rule but clients, who need the new address first. */
  private static boolean awaitsSuccessor(
      ObservedObject old, Collection<DesiredObject> wanted, Map<String, ObservedObject> found) {
    if (old.kind() != CloudKind.FORWARDING_RULE || old.isReader()) {
      return false;
    }
    List<DesiredObject> rules =
        wanted.stream().filter(each -> each.kind() == CloudKind.FORWARDING_RULE).toList();
    return rules.stream().anyMatch(rule -> CloudScope.haveSameRole(rule.name(), old.name()))
        && !rules.stream().allMatch(rule -> isDone(rule, found) && !NamedAddress.awaitsIp(rule));
  }
}
