package dev.portico.operator;

import dev.portico.kube.reconcile.LeaderElection;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.search.Search;
import io.quarkiverse.operatorsdk.runtime.QuarkusConfigurationService;
import io.quarkus.arc.All;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;
import org.jboss.logging.Logger;

/** Fills the caches, then reconciles for as long as it holds the Lease. */
@Singleton
public final class OperatorProcess {
  private static final Logger LOG = Logger.getLogger(OperatorProcess.class);

  private final Watches watches;
  private final LeaderElection election;
  private final MeterRegistry metrics;
  private final QuarkusConfigurationService sdk;
  private final List<Reconciler<? extends HasMetadata>> reconcilers;
  private final List<Sweeper.Sweep> sweeps;
  private volatile boolean leading;

  OperatorProcess(
      Watches watches,
      LeaderElection election,
      MeterRegistry metrics,
      QuarkusConfigurationService sdk,
      Instance<Reconciler<? extends HasMetadata>> reconcilers,
      @All List<Sweeper.Sweep> sweeps) {
    this.watches = watches;
    this.election = election;
    this.metrics = metrics;
    this.sdk = sdk;
    this.reconcilers = reconcilers.stream().toList();
    this.sweeps = sweeps;
  }

  /** A standby is ready too. An outage changes nothing, since another pod would fare no better. */
  public boolean isReady() {
    return watches.isSynced() && !watches.isAnyForbidden() && !election.isForbidden();
  }

  public void run() throws InterruptedException {
    try (watches) {
      OperatorMeters.register(metrics, watches, () -> leading);
      watches.start();
      watches.awaitSynced();
      LOG.info("The caches have synced; standing for election.");
      election.run(this::lead);
    }
  }

  // A stopped Operator keeps the state of the passes that it cut short, so each term gets its own.
  private LeaderElection.Term lead() {
    Operator operator = new Operator(sdk);
    reconcilers.forEach(reconciler -> register(operator, reconciler));
    operator.start();
    Sweeper sweeper = new Sweeper(sweeps);
    leading = true;
    return () -> {
      leading = false;
      sweeper.close();
      operator.stop();
      // The next term's gauges would be ignored in favour of these, which no longer move.
      List.copyOf(Search.in(metrics).tagKeys("controller.name").gauges()).forEach(metrics::remove);
    };
  }

  private <P extends HasMetadata> void register(Operator operator, Reconciler<P> reconciler) {
    operator.register(reconciler, SharedKindReconciler.configurationOf(reconciler, sdk));
  }
}
