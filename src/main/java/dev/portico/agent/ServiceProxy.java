package dev.portico.agent;

import dev.portico.agent.node.NodeCaches;
import dev.portico.agent.services.ExternalIpFilter;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.ServicePlan;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The loop that turns cached Services into kernel rules, with no delay between syncs. */
final class ServiceProxy {
  private static final Logger LOG = Logger.getLogger(ServiceProxy.class);
  private static final Path BE_LIBERAL =
      Path.of("/proc/sys/net/netfilter/nf_conntrack_tcp_be_liberal");
  private static final Duration IDLE = Duration.ofHours(1);
  private static final int PARALLEL_THRESHOLD = 500;

  private final NodeCaches caches;
  private final DirtyServices dirty;
  private final ExternalIpFilter externalIps;
  private final Supplier<NodeProfile> profile;
  private final List<FamilySync> families;
  private final HealthCheckPorts healthChecks;
  private final Timer latency;
  private final List<Instant> triggers = new ArrayList<>();
  private @Nullable NodeProfile appliedProfile;

  ServiceProxy(
      NodeCaches caches,
      DirtyServices dirty,
      ExternalIpFilter externalIps,
      Supplier<NodeProfile> profile,
      List<FamilySync> families,
      HealthCheckPorts healthChecks,
      MeterRegistry metrics) {
    this.caches = caches;
    this.dirty = dirty;
    this.externalIps = externalIps;
    this.profile = profile;
    this.families = families;
    this.healthChecks = healthChecks;
    this.latency = Histograms.of("portico.agent.programming.latency", Tags.empty(), metrics);
  }

  /** Returns once the rules of every Service are in force. The caches must have synced. */
  void start() throws InterruptedException {
    caches.services().listenFromNow(change -> dirty.add(change.key()));
    caches.slices().listenFromNow(this::sliceChanged);
    caches.nodes().listenFromNow(change -> dirty.wake());
    dirty.wake();
    do {
      syncOnce();
    } while (isBehind() || families.stream().allMatch(family -> family.lastSynced().isEmpty()));
  }

  /** Waits for work, and does it. */
  void syncOnce() throws InterruptedException {
    DirtyServices.Batch batch =
        dirty.take(
            families.stream()
                .flatMap(family -> family.untilRetry().stream())
                .min(Comparator.naturalOrder())
                .orElse(IDLE));
    NodeProfile node = profile.get();
    boolean newProfile = !node.equals(appliedProfile);
    if (newProfile) {
      appliedProfile = node;
      boolean strictTcp = isTcpStrict();
      families.forEach(family -> family.ruleSyncer().setBaseChains(node, strictTcp));
      caches.services().list().forEach(service -> batch.services().add(ObjectKey.of(service)));
    }
    StreamSupport.stream(
            batch.services().spliterator(), batch.services().size() > PARALLEL_THRESHOLD)
        .forEach(
            service -> {
              ServicePlan plan = plan(service, node);
              families.forEach(family -> family.setDesired(service, plan, node, newProfile));
            });
    for (FamilySync family : families) {
      healthChecks.update(family.family(), family.sync(batch.since()));
    }
    triggers.addAll(batch.triggers());
    if (!isBehind()) {
      Instant now = Instant.now();
      triggers.forEach(trigger -> latency.record(Duration.between(trigger, now)));
      triggers.clear();
    }
  }

  private boolean isBehind() {
    return families.stream().anyMatch(family -> family.behindSince().isPresent());
  }

  private ServicePlan plan(ObjectKey key, NodeProfile node) {
    return caches
        .services()
        .get(key)
        .map(service -> ServicePlan.of(service, caches.slicesOf(key), node, externalIps))
        .orElse(ServicePlan.NONE);
  }

  private void sliceChanged(WatchEvent<EndpointSlice> change) {
    if (change.alters(ServiceProxy::triggerTime)) {
      change
          .after()
          .filter(this::isServed)
          .flatMap(ServiceProxy::triggerTime)
          // Anyone can write the annotation, and a time centuries away would overflow the timer.
          .filter(time -> Duration.between(time, Instant.now()).abs().toDays() < 1)
          .ifPresent(dirty::addTrigger);
    }
    change.versions().forEach(slice -> EndpointSliceFields.serviceOf(slice).ifPresent(dirty::add));
  }

  private boolean isServed(EndpointSlice slice) {
    return EndpointSliceFields.serviceOf(slice)
        .flatMap(caches.services()::get)
        .filter(service -> ServicePlan.isServed(service, profile.get().mode()))
        .isPresent();
  }

  private static Optional<Instant> triggerTime(EndpointSlice slice) {
    try {
      return Optional.ofNullable(
              slice.getMetadata().getAnnotations().get(NodeCaches.TRIGGER_TIME_ANNOTATION))
          .map(Instant::parse);
    } catch (DateTimeException notATime) {
      return Optional.empty();
    }
  }

  private static boolean isTcpStrict() {
    try {
      return Files.readAllLines(BE_LIBERAL).equals(List.of("0"));
    } catch (IOException e) {
      LOG.debugf("Taking %s for the kernel's default: %s", BE_LIBERAL, e);
      return true;
    }
  }
}
