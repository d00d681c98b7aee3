package dev.portico.agent;

import static java.util.Objects.requireNonNullElse;

import dev.portico.agent.conntrack.FlowCleaner;
import dev.portico.agent.iptables.Iptables;
import dev.portico.agent.iptables.RuleSyncer;
import dev.portico.agent.iptables.rules.ServiceRules;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.agent.services.ServicePlan;
import dev.portico.kube.client.Backoff;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectKey;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** Syncs one IP family: writes its rules, and then deletes its stale UDP flows. */
final class FamilySync implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(FamilySync.class);
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(250), Duration.ofSeconds(5));

  private final IpFamily family;
  private final RuleSyncer ruleSyncer;
  private final FlowCleaner cleaner;
  private final ServiceEvents events;
  private final Timer syncTime;
  private final Map<ObjectKey, List<PortPlan>> services = new ConcurrentHashMap<>();
  private final Set<ObjectKey> reportedAsRefused = new HashSet<>();

  private volatile Optional<Instant> lastSynced = Optional.empty();
  private volatile Optional<Instant> behindSince = Optional.empty();
  private int failures;
  private long retryAt;

  FamilySync(
      Iptables iptables, Supplier<NodeProfile> node, ServiceEvents events, MeterRegistry metrics) {
    this.family = iptables.family();
    this.ruleSyncer = new RuleSyncer(iptables, metrics);
    this.cleaner = new FlowCleaner(family, node, metrics);
    this.events = events;
    Tags tags = Tags.of("family", family.toString());
    this.syncTime = Histograms.of("portico.agent.sync.duration", tags, metrics);
    Gauge.builder("portico.agent.services", services::size).tags(tags).register(metrics);
    Gauge.builder(
            "portico.agent.last.sync.timestamp.seconds",
            () -> lastSynced.map(Instant::getEpochSecond).orElse(0L))
        .tags(tags)
        .register(metrics);
  }

  IpFamily family() {
    return family;
  }

  boolean hasServices() {
    return !services.isEmpty();
  }

  RuleSyncer ruleSyncer() {
    return ruleSyncer;
  }

  /**
   * Several threads may call this between two syncs. With a new profile, a Service's rules may
   * change though its plan has not.
   */
  void setDesired(ObjectKey service, ServicePlan plan, NodeProfile node, boolean newProfile) {
    List<PortPlan> ports = List.copyOf(plan.ports(family));
    List<PortPlan> before =
        ports.isEmpty() ? services.remove(service) : services.put(service, ports);
    if (!ports.equals(requireNonNullElse(before, List.of())) || (newProfile && !ports.isEmpty())) {
      ruleSyncer.setDesired(service, ServiceRules.of(ports, node));
    }
  }

  /** Returns the ports now in force of each Service that changed, which is none after a failure. */
  Map<ObjectKey, List<PortPlan>> sync(Instant since) throws InterruptedException {
    behindSince = behindSince.or(() -> Optional.of(since));
    long start = System.nanoTime();
    if (failures > 0 && retryAt - start > 0) {
      return Map.of();
    }
    RuleSyncer.Outcome outcome;
    try {
      outcome = ruleSyncer.sync();
    } catch (IOException e) {
      if (++failures == 1) {
        LOG.warnf("Cannot write the %s rules, and will keep trying: %s", family, e.getMessage());
      }
      // Do not back off after a busy lock, since iptables has already waited for it.
      retryAt =
          System.nanoTime() + RETRY.after(e instanceof Iptables.Busy ? 1 : failures).toNanos();
      return Map.of();
    }
    if (failures > 0) {
      LOG.infof("Writing the %s rules again.", family);
    }
    if (!outcome.synced().isEmpty() || outcome.repaired()) {
      syncTime.record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
    }
    Map<ObjectKey, List<PortPlan>> inForce = new HashMap<>();
    for (ObjectKey service : outcome.synced()) {
      boolean refused = ruleSyncer.isRefused(service);
      inForce.put(service, refused ? List.of() : services.getOrDefault(service, List.of()));
      if (!refused && reportedAsRefused.remove(service)) {
        LOG.infof("The %s rules of Service %s are no longer refused.", family, service);
      }
    }
    outcome.refusals().forEach(this::report);
    cleaner.update(inForce, outcome.repaired());
    failures = 0;
    lastSynced = Optional.of(Instant.now());
    behindSince = Optional.empty();
    return inForce;
  }

  /** How long until a sync that failed is tried again. */
  Optional<Duration> untilRetry() {
    return failures == 0
        ? Optional.empty()
        : Optional.of(Duration.ofNanos(retryAt - System.nanoTime()));
  }

  Optional<Instant> lastSynced() {
    return lastSynced;
  }

  /**
   * Since when changes have been pending. A family without Services is never behind, because the
   * node may lack that family's kernel modules.
   */
  Optional<Instant> behindSince() {
    return services.isEmpty() ? Optional.empty() : behindSince;
  }

  @Override
  public void close() {
    cleaner.close();
  }

  private void report(ObjectKey service, String errorMessage) {
    if (reportedAsRefused.add(service)) {
      LOG.errorf("The %s rules of Service %s were refused: %s", family, service, errorMessage);
    }
    events.refused(service, family, errorMessage);
  }
}
