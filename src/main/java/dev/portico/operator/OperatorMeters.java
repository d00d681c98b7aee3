package dev.portico.operator;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.NodeAgent;
import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import dev.portico.problem.ConditionTypes;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;

/** The operator's gauges that span its jobs. Each is worked out when it is scraped. */
final class OperatorMeters {
  private final MeterRegistry metrics;
  private final Watches watches;

  private OperatorMeters(MeterRegistry metrics, Watches watches) {
    this.metrics = metrics;
    this.watches = watches;
  }

  static void register(MeterRegistry metrics, Watches watches, BooleanSupplier leading) {
    Gauge.builder("portico.leader", () -> leading.getAsBoolean() ? 1 : 0).register(metrics);
    OperatorMeters meters = new OperatorMeters(metrics, watches);
    meters.count(LoadBalancerClass.class, each -> each.statusOrEmpty().conditions());
    meters.count(LoadBalancer.class, each -> each.statusOrEmpty().conditions());
    meters.count(RouteTable.class, each -> each.statusOrEmpty().conditions());
    meters.count(NodeAgent.class, each -> each.statusOrEmpty().conditions());
    meters.count(AddressPool.class, each -> each.statusOrEmpty().conditions());
    meters.count(APIServiceMonitor.class, each -> each.statusOrEmpty().conditions());
  }

  private <T extends HasMetadata> void count(
      Class<T> kind, Function<T, List<StatusCondition>> conditions) {
    WatchCache<T> cache = watches.find(kind).orElseThrow();
    for (boolean ready : List.of(true, false)) {
      Predicate<T> counts =
          each -> StatusCondition.holds(conditions.apply(each), ConditionTypes.READY) == ready;
      Gauge.builder("portico.resources", () -> cache.list().stream().filter(counts).count())
          .tags("kind", HasMetadata.getKind(kind), "ready", Boolean.toString(ready))
          .register(metrics);
    }
  }
}
