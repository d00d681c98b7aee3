package dev.portico.dataplane.node.iptables;

import dev.portico.dataplane.node.iptables.plan.Mirror;
import dev.portico.dataplane.node.iptables.plan.Ruleset;
import dev.portico.dataplane.node.iptables.plan.Script;
import dev.portico.dataplane.node.iptables.plan.Table;
import dev.portico.routing.Family;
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
  private final Map<Table, AtomicInteger> rules = new EnumMap<>(Table.class);
  private final Map<Table, AtomicInteger> chains = new EnumMap<>(Table.class);

  RuleMeters(Family family, MeterRegistry metrics) {
    Tags tags = Tags.of("family", family.toString());
    restoredChains = metrics.counter("portico.agent.restored.chains", tags);
    lockFailures = metrics.counter("portico.agent.restore.failures", tags.and("cause", "lock"));
    otherFailures = metrics.counter("portico.agent.restore.failures", tags.and("cause", "error"));
    flushes = metrics.counter("portico.agent.repairs", tags.and("cause", "flush"));
    edits = metrics.counter("portico.agent.repairs", tags.and("cause", "edit"));
    metrics.gauge("portico.agent.refused.services", tags, refusedServices);
    for (Table table : Table.USED) {
      Tags ofTable = tags.and("table", table.toString());
      rules.put(table, metrics.gauge("portico.agent.rules", ofTable, new AtomicInteger()));
      chains.put(table, metrics.gauge("portico.agent.chains", ofTable, new AtomicInteger()));
    }
  }

  void restored(Script script) {
    Table.USED.forEach(table -> restoredChains.increment(script.chains(table).size()));
  }

  void failed(IOException failure) {
    (failure instanceof Iptables.Busy ? lockFailures : otherFailures).increment();
  }

  void repaired(Mirror.Drift drift) {
    (drift == Mirror.Drift.FLUSH ? flushes : edits).increment();
  }

  void holds(Ruleset ruleset, int refused) {
    rules.forEach((table, gauge) -> gauge.set(ruleset.ruleCount(table)));
    chains.forEach((table, gauge) -> gauge.set(ruleset.content(table).size()));
    refusedServices.set(refused);
  }
}
