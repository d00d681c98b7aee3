package dev.portico.operator.addresspool;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus;
import dev.portico.kube.watch.WatchCache;
import dev.portico.net.IpFamily;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows each pool's counts as metrics. They come from its status, so a standby has them too. */
final class PoolMeters {
  private final WatchCache<AddressPool> pools;
  private final MultiGauge addresses;

  PoolMeters(WatchCache<AddressPool> pools, MeterRegistry metrics) {
    this.pools = pools;
    addresses =
        MultiGauge.builder("portico.pool.addresses")
            .description("The addresses of an AddressPool that are used, and that are free")
            .register(metrics);
  }

  void refresh() {
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    for (AddressPool pool : pools.list()) {
      addRows(rows, pool, IpFamily.IPV4, pool.statusOrEmpty().ipv4());
      addRows(rows, pool, IpFamily.IPV6, pool.statusOrEmpty().ipv6());
    }
    addresses.register(rows, true);
  }

  private static void addRows(
      List<MultiGauge.Row<?>> rows,
      AddressPool pool,
      IpFamily family,
      AddressPoolStatus.@Nullable Usage usage) {
    if (usage != null) {
      Tags tags = Tags.of("pool", pool.getMetadata().getName(), "family", family.toString());
      rows.add(MultiGauge.Row.of(tags.and("state", "used"), usage.used()));
      rows.add(MultiGauge.Row.of(tags.and("state", "free"), Double.parseDouble(usage.free())));
    }
  }
}
