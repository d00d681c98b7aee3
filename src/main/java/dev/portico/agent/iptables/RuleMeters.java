package dev.portico.agent.iptables;

import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.KernelState;
import dev.portico.agent.iptables.rules.RestoreScript;
import dev.portico.agent.iptables.rules.Ruleset;
import dev.portico.net.IpFamily;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The metrics of one family's rules. */
final class RuleMeters {
  private final Counter restoredChains;
  private final Counter lockFailures;
  private final Counter otherFailures;
  private final Counter flushes;
  private final Counter edits;
  private final AtomicInteger refusedServices = new AtomicInteger();
  private final Map<IptablesTable, AtomicInteger> rules = new EnumMap<>(IptablesTable.class);
  private final Map<IptablesTable, AtomicInteger> chains = new EnumMap<>(IptablesTable.class);

  RuleMeters(IpFamily family, MeterRegistry metrics) {
    Tags tags = Tags.of("family", family.toString());
    restoredChains = metrics.counter("portico.agent.restored.chains", tags);
    lockFailures = metrics.counter("portico.agent.restore.failures", tags.and("cause", "lock"));
    otherFailures = metrics.counter("portico.agent.restore.failures", tags.and("cause", "error"));
    flushes = metrics.counter("portico.agent.repairs", tags.and("cause", "flush"));
    edits = metrics.counter("portico.agent.repairs", tags.and("cause", "edit"));
    metrics.gauge("portico.agent.refused.services", tags, refusedServices);
    for (IptablesTable table : IptablesTable.USED) {
      Tags ofTable = tags.and("table", table.toString());
      rules.put(table, metrics.gauge("portico.agent.rules", ofTable, new AtomicInteger()));
      chains.put(table, metrics.gauge("portico.agent.chains", ofTable, new AtomicInteger()));
    }
  }

  void restored(RestoreScript script) {
    IptablesTable.USED.forEach(table -> restoredChains.increment(script.chains(table).size()));
  }

  void failed(IOException failure) {
    (failure instanceof Iptables.Busy ? lockFailures : otherFailures).increment();
  }

  void repaired(KernelState.Drift drift) {
    (drift == KernelState.Drift.FLUSH ? flushes : edits).increment();
  }

  void updateGauges(Ruleset ruleset, int refused) {
    rules.forEach((table, gauge) -> gauge.set(ruleset.ruleCount(table)));
    chains.forEach((table, gauge) -> gauge.set(ruleset.content(table).size()));
    refusedServices.set(refused);
  }
}
