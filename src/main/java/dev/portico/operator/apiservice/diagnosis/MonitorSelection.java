package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorSpec;
import dev.portico.api.CreationOrder;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Which monitors select an APIService, and whose settings apply to it. */
public final class MonitorSelection {
  private static final Comparator<APIServiceMonitor> PRECEDENCE =
      Comparator.comparing((APIServiceMonitor each) -> each.specOrDefault().names().isEmpty())
          .thenComparing(each -> !hasSelector(each))
          .thenComparing(CreationOrder::of);

  private MonitorSelection() {}

  public static boolean selects(APIServiceMonitor monitor, AggregatedApi api) {
    APIServiceMonitorSpec spec = monitor.specOrDefault();
    APIServiceMonitorSpec.Selector selector = spec.selector();
    return api.isRemote()
        && !monitor.isMarkedForDeletion()
        && (spec.names().isEmpty() || spec.names().contains(api.name()))
        && (selector == null || selector.selects(api.object().getMetadata().getLabels()));
  }

  /** One that names it comes before one that selects it by label, and that before the rest. */
  public static Optional<APIServiceMonitor> governingMonitor(
      List<APIServiceMonitor> monitors, AggregatedApi api) {
    return monitors.stream().filter(monitor -> selects(monitor, api)).min(PRECEDENCE);
  }

  private static boolean hasSelector(APIServiceMonitor monitor) {
    APIServiceMonitorSpec.Selector selector = monitor.specOrDefault().selector();
    return selector != null && selector.narrows();
  }
}
