package dev.portico.dataplane.node.iptables;

import static java.util.Objects.requireNonNull;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.iptables.plan.Frame;
import dev.portico.dataplane.node.iptables.plan.Mirror;
import dev.portico.dataplane.node.iptables.plan.Ruleset;
import dev.portico.dataplane.node.iptables.plan.Saved;
import dev.portico.dataplane.node.iptables.plan.Script;
import dev.portico.dataplane.node.iptables.plan.ServiceRules;
import dev.portico.dataplane.node.iptables.plan.Table;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.dataplane.node.plan.NodeProfile;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jboss.logging.Logger;

/**
 * Keeps one family's rules in the kernel. One thread makes changes; others may look for drift,
 * which the next {@link #sync} repairs.
 */
public final class Programmer {
  private static final Logger LOG = Logger.getLogger(Programmer.class);

  /** With nft, a save starts over at every change, so a steady stream of them would starve it. */
  private static final Duration AUDIT_PATIENCE = Duration.ofSeconds(5);

  private static final int RETRIES_PER_AUDIT = 20;

  /**
   * What a sync did.
   *
   * @param settled the Services that are now as they were last asked for, or refused
   * @param refusals the kernel's complaints about those that it refused this time
   * @param repaired whether rules had been lost or changed
   */
  public record Outcome(
      Set<ObjectKey> settled, Map<ObjectKey, String> refusals, boolean repaired) {}

  private final Iptables iptables;
  private final RuleMeters meters;
  private final Ruleset ruleset;
  private final Mirror mirror = new Mirror();

  /** The Services that changed since the last sync that succeeded, with their rules of then. */
  private Map<ObjectKey, ServiceRules> unsettled = new HashMap<>();

  /** The rules that were refused, in the order in which they are to be tried again. */
  private final Map<ObjectKey, ServiceRules> refused = new LinkedHashMap<>();

  private final Set<ObjectKey> toRetry = new HashSet<>();
  private final Map<ObjectKey, String> complaints = new HashMap<>();
  private Optional<Mirror.Drift> drift = Optional.empty();
  private boolean mustRead = true;
  private boolean everSynced;
  private OptionalLong auditStart = OptionalLong.empty();

  public Programmer(Iptables iptables, MeterRegistry metrics) {
    this.iptables = iptables;
    this.meters = new RuleMeters(iptables.family(), metrics);
    this.ruleset = new Ruleset(iptables.family());
  }

  /** See {@link Ruleset#frame}. Call it before the first sync. */
  public synchronized void frame(NodeProfile node, boolean strictTcp) {
    ruleset.frame(node, strictTcp);
    mirror.outrankKubeProxy(node.mode() == Mode.REPLACE);
  }

  public synchronized void want(ObjectKey service, ServiceRules rules) {
    unsettled.putIfAbsent(service, ruleset.get(service));
    if (refused.replace(service, rules) == null) {
      ruleset.put(service, rules);
    } else {
      toRetry.add(service);
    }
  }

  public synchronized boolean isRefused(ObjectKey service) {
    return refused.containsKey(service);
  }

  /** Writes the chains that differ. After a failure nothing is lost: call it again. */
  public synchronized Outcome sync() throws IOException, InterruptedException {
    while (auditStart.isPresent()
        && System.nanoTime() - auditStart.getAsLong() > AUDIT_PATIENCE.toNanos()) {
      wait();
    }
    try {
      if (mustRead) {
        read();
      }
      if (tryCommit().isPresent()) {
        recover();
      }
      for (ObjectKey service : List.copyOf(toRetry)) {
        retry(service);
      }
    } catch (IOException e) {
      mustRead = true;
      throw e;
    }
    Outcome outcome =
        new Outcome(Set.copyOf(unsettled.keySet()), Map.copyOf(complaints), drift.isPresent());
    drift.ifPresent(this::noteRepair);
    drift = Optional.empty();
    everSynced = true;
    unsettled = new HashMap<>();
    complaints.clear();
    meters.holds(ruleset, refused.size());
    return outcome;
  }

  /** Cheaply looks for a flushed table, and says whether a sync is needed. */
  public boolean probe() throws IOException, InterruptedException {
    for (Table table : Table.USED) {
      if (!iptables.has(table, Frame.sentinel(table))) {
        synchronized (this) {
          mustRead = true;
        }
        return true;
      }
    }
    return false;
  }

  /** Compares every rule while changes go on, and says whether a sync is needed. */
  public boolean audit() throws IOException, InterruptedException {
    synchronized (this) {
      mirror.beginComparison();
      auditStart = OptionalLong.of(System.nanoTime());
    }
    Saved saved;
    try {
      saved = iptables.save();
    } finally {
      synchronized (this) {
        auditStart = OptionalLong.empty();
        notifyAll();
      }
    }
    synchronized (this) {
      mustRead |= mirror.drift(saved).isPresent();
      refused.keySet().stream().limit(RETRIES_PER_AUDIT).forEach(toRetry::add);
      return mustRead || !toRetry.isEmpty();
    }
  }

  private Saved read() throws IOException, InterruptedException {
    Saved saved = iptables.save();
    if (everSynced && drift.isEmpty()) {
      drift = mirror.anyDrift(saved);
    }
    mirror.adopt(saved);
    mustRead = false;
    return saved;
  }

  /** The usual cause of a refusal is that someone changed the table. Otherwise it is a Service. */
  private void recover() throws IOException, InterruptedException {
    read();
    if (tryCommit().isEmpty()) {
      return;
    }
    Saved saved = read();
    Predicate<ServiceRules> present = ServiceRules.presentIn(saved);
    List<Suspect> suspects = new ArrayList<>();
    for (ObjectKey service : new TreeSet<>(ruleset.services())) {
      ServiceRules wanted = ruleset.get(service);
      if (!present.test(wanted)) {
        ServiceRules before = unsettled.computeIfAbsent(service, unused -> wanted);
        suspects.add(
            new Suspect(service, wanted, present.test(before) ? before : ServiceRules.NONE));
      }
    }
    try {
      // After a restart the fallback is no rules at all, so first spare the Services that have
      // some.
      Set<String> served = saved.services();
      List<Suspect> unserved =
          suspects.stream()
              .filter(suspect -> !served.contains(suspect.service().toString()))
              .toList();
      unserved.forEach(suspect -> ruleset.put(suspect.service(), suspect.fallback()));
      if (!unserved.isEmpty() && tryCommit().isEmpty()) {
        bisect(unserved);
        return;
      }
      suspects.forEach(suspect -> ruleset.put(suspect.service(), suspect.fallback()));
      commit();
      bisect(suspects);
    } finally {
      suspects.stream()
          .filter(suspect -> !refused.containsKey(suspect.service()))
          .forEach(suspect -> ruleset.put(suspect.service(), suspect.wanted()));
    }
  }

  /** A Service that the kernel does not have as it should be, and what it has instead. */
  private record Suspect(ObjectKey service, ServiceRules wanted, ServiceRules fallback) {}

  private void bisect(List<Suspect> suspects) throws IOException, InterruptedException {
    suspects.forEach(suspect -> ruleset.put(suspect.service(), suspect.wanted()));
    if (tryCommit().isEmpty()) {
      return;
    }
    suspects.forEach(suspect -> ruleset.put(suspect.service(), suspect.fallback()));
    if (suspects.size() > 1) {
      bisect(suspects.subList(0, suspects.size() / 2));
      bisect(suspects.subList(suspects.size() / 2, suspects.size()));
      return;
    }
    // A Service is blamed only if the same chains are accepted without it, and again not with it.
    commit();
    for (Suspect suspect : suspects) {
      tryAlone(suspect.service(), suspect.wanted());
    }
  }

  private void retry(ObjectKey service) throws IOException, InterruptedException {
    ServiceRules wanted = requireNonNull(refused.remove(service));
    toRetry.remove(service);
    unsettled.putIfAbsent(service, ServiceRules.NONE);
    tryAlone(service, wanted);
  }

  /** Its older rules would send traffic to pods that are gone, or ignore new source ranges. */
  private void tryAlone(ObjectKey service, ServiceRules wanted)
      throws IOException, InterruptedException {
    ruleset.put(service, wanted);
    Optional<String> complaint = tryCommit();
    if (complaint.isPresent()) {
      refused.put(service, wanted);
      complaints.put(service, complaint.get());
      ruleset.put(service, ServiceRules.NONE);
      commit();
    }
  }

  /** Returns the complaint, if there is one. */
  private Optional<String> tryCommit() throws IOException, InterruptedException {
    try {
      commit();
      return Optional.empty();
    } catch (Iptables.Refused e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private void commit() throws IOException, InterruptedException {
    Script script = mirror.advanceTo(ruleset);
    try {
      iptables.restore(script);
      meters.restored(script);
    } catch (IOException e) {
      mirror.doubt(script);
      meters.failed(e);
      throw e;
    }
  }

  private void noteRepair(Mirror.Drift cause) {
    meters.repaired(cause);
    LOG.warnf(
        "Another program had %s Portico's %s rules. They are restored.",
        cause == Mirror.Drift.FLUSH ? "flushed" : "changed", iptables.family());
  }
}
