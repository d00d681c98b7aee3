package dev.portico.agent;

import static java.util.Objects.requireNonNull;

import dev.portico.api.StoredNames;
import dev.portico.api.agent.NodeFault;
import dev.portico.api.agent.NodeReport;
import dev.portico.kube.client.ApiConnection;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Logs this node's faults as they begin, and keeps its {@link NodeReport} current. */
final class NodeReporter {
  private static final Logger LOG = Logger.getLogger(NodeReporter.class);

  /** Brings back a Lease that someone deleted. */
  private static final Duration REFRESH = Duration.ofMinutes(30);

  private final ApiConnection api;
  private final String namespace;
  private Map<NodeFault, String> logged = Map.of();
  private Optional<NodeReport> written = Optional.empty();
  private long writtenAt;

  NodeReporter(ApiConnection api, String namespace) {
    this.api = api;
    this.namespace = namespace;
  }

  synchronized void publish(NodeReport report) {
    for (NodeFault fault : report.faults().keySet()) {
      if (!logged.containsKey(fault)) {
        String evidence = requireNonNull(report.faults().get(fault));
        LOG.warnf("On this node, %s. %s.", fault.describe(evidence), fault.remedy());
      }
    }
    logged = report.faults();
    // The evidence may name a pod, and is not worth a write each time that pods come and go.
    if (written.filter(last -> last.faults().keySet().equals(logged.keySet())).isPresent()
        && (logged.isEmpty() || System.nanoTime() - writtenAt < REFRESH.toNanos())) {
      return;
    }
    Lease lease = report.toLease(namespace);
    if (report.faults().isEmpty()) {
      api.client().resource(lease).delete();
    } else {
      api.apply(lease, StoredNames.FIELD_MANAGER);
    }
    written = Optional.of(report);
    writtenAt = System.nanoTime();
  }
}
