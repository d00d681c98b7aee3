package dev.portico.agent.iptables;

import static java.util.Objects.requireNonNull;

import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.KernelState;
import dev.portico.agent.iptables.rules.RestoreScript;
import dev.portico.agent.iptables.rules.Ruleset;
import dev.portico.agent.iptables.rules.ServiceRules;
import dev.portico.agent.services.NodeProfile;
import dev.portico.api.NodeAgentSpec;
import dev.portico.problem.ObjectKey;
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
public final class RuleSyncer {
  private static final Logger LOG = Logger.getLogger(RuleSyncer.class);

  /**
   * How long syncs may continue during an audit. With nft, a save restarts at every change, so
   * constant changes would keep it from finishing.
   */
  private static final Duration MAX_AUDIT_OVERLAP = Duration.ofSeconds(5);

  private static final int RETRIES_PER_AUDIT = 20;

  /**
   * What a sync did.
   *
   * @param synced the Services that are now as they were last asked for, or refused
   * @param refusals the error message for each Service that the kernel refused in this sync
   * @param repaired whether rules had been lost or changed
   */
  public record Outcome(Set<ObjectKey> synced, Map<ObjectKey, String> refusals, boolean repaired) {}

  private final Iptables iptables;
  private final RuleMeters meters;
  private final Ruleset ruleset;
  private final KernelState kernel = new KernelState();

  /** The Services changed since the last successful sync, with the rules they had then. */
  private Map<ObjectKey, ServiceRules> pending = new HashMap<>();

  /** The rules that were refused, in the order in which they are to be tried again. */
  private final Map<ObjectKey, ServiceRules> refused = new LinkedHashMap<>();

  private final Set<ObjectKey> toRetry = new HashSet<>();
  private final Map<ObjectKey, String> errorMessages = new HashMap<>();
  private Optional<KernelState.Drift> drift = Optional.empty();
  private boolean mustRead = true;
  private boolean everSynced;
  private OptionalLong auditStart = OptionalLong.empty();

  public RuleSyncer(Iptables iptables, MeterRegistry metrics) {
    this.iptables = iptables;
    this.meters = new RuleMeters(iptables.family(), metrics);
    this.ruleset = new Ruleset(iptables.family());
  }

  /** See {@link Ruleset#setBaseChains}. Call it before the first sync. */
  public synchronized void setBaseChains(NodeProfile node, boolean strictTcp) {
    ruleset.setBaseChains(node, strictTcp);
    kernel.precedeKubeProxy(node.mode() == NodeAgentSpec.Mode.REPLACE);
  }

  public synchronized void setDesired(ObjectKey service, ServiceRules rules) {
    pending.putIfAbsent(service, ruleset.get(service));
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
        && System.nanoTime() - auditStart.getAsLong() > MAX_AUDIT_OVERLAP.toNanos()) {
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
        new Outcome(Set.copyOf(pending.keySet()), Map.copyOf(errorMessages), drift.isPresent());
    drift.ifPresent(this::noteRepair);
    drift = Optional.empty();
    everSynced = true;
    pending = new HashMap<>();
    errorMessages.clear();
    meters.updateGauges(ruleset, refused.size());
    return outcome;
  }

  /** Cheaply looks for a flushed table, and says whether a sync is needed. */
  public boolean probe() throws IOException, InterruptedException {
    for (IptablesTable table : IptablesTable.USED) {
      if (!iptables.has(table, BaseChains.sentinel(table))) {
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
      kernel.beginComparison();
      auditStart = OptionalLong.of(System.nanoTime());
    }
    IptablesSave saved;
    try {
      saved = iptables.save();
    } finally {
      synchronized (this) {
        auditStart = OptionalLong.empty();
        notifyAll();
      }
    }
    synchronized (this) {
      mustRead |= kernel.drift(saved).isPresent();
      refused.keySet().stream().limit(RETRIES_PER_AUDIT).forEach(toRetry::add);
      return mustRead || !toRetry.isEmpty();
    }
  }

  private IptablesSave read() throws IOException, InterruptedException {
    IptablesSave saved = iptables.save();
    if (everSynced && drift.isEmpty()) {
      drift = kernel.anyDrift(saved);
    }
    kernel.adopt(saved);
    mustRead = false;
    return saved;
  }

  /** The usual cause of a refusal is that someone changed the table. Otherwise it is a Service. */
  private void recover() throws IOException, InterruptedException {
    read();
    if (tryCommit().isEmpty()) {
      return;
    }
    IptablesSave saved = read();
    Predicate<ServiceRules> present = ServiceRules.presentIn(saved);
    List<Suspect> suspects = new ArrayList<>();
    for (ObjectKey service : new TreeSet<>(ruleset.services())) {
      ServiceRules wanted = ruleset.get(service);
      if (!present.test(wanted)) {
        ServiceRules before = pending.computeIfAbsent(service, unused -> wanted);
        suspects.add(
            new Suspect(service, wanted, present.test(before) ? before : ServiceRules.NONE));
      }
    }
    try {
      // After a restart the fallback is no rules at all. So first roll back only the Services that
      // have no rules in the kernel yet.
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
    // Blame a Service only if the rules are accepted without it, and refused again with it.
    commit();
    for (Suspect suspect : suspects) {
      tryAlone(suspect.service(), suspect.wanted());
    }
  }

  private void retry(ObjectKey service) throws IOException, InterruptedException {
    ServiceRules wanted = requireNonNull(refused.remove(service));
    toRetry.remove(service);
    pending.putIfAbsent(service, ServiceRules.NONE);
    tryAlone(service, wanted);
  }

  /**
   * A refused Service loses all its rules: the older ones would send traffic to deleted pods, or
   * ignore new source ranges.
   */
  private void tryAlone(ObjectKey service, ServiceRules wanted)
      throws IOException, InterruptedException {
    ruleset.put(service, wanted);
    Optional<String> errorMessage = tryCommit();
    if (errorMessage.isPresent()) {
      refused.put(service, wanted);
      errorMessages.put(service, errorMessage.get());
      ruleset.put(service, ServiceRules.NONE);
      commit();
    }
  }

  /** Returns the error message if the kernel refuses the rules. */
  private Optional<String> tryCommit() throws IOException, InterruptedException {
    try {
      commit();
      return Optional.empty();
    } catch (Iptables.Refused e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private void commit() throws IOException, InterruptedException {
    RestoreScript script = kernel.advanceTo(ruleset);
    try {
      iptables.restore(script);
      meters.restored(script);
    } catch (IOException e) {
      kernel.markUnknown(script);
      meters.failed(e);
      throw e;
    }
  }

  private void noteRepair(KernelState.Drift cause) {
    meters.repaired(cause);
    LOG.warnf(
        "Another program had %s Portico's %s rules. They are restored.",
        cause == KernelState.Drift.FLUSH ? "flushed" : "changed", iptables.family());
  }
}
