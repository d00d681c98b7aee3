package dev.portico.kube.watch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureClassifier;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.client.LineStream;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Status;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one cache current, on a thread of its own, until it is interrupted. It stands in for
 * fabric8's informer, which stops for good on an object that it cannot decode, ignores
 * back-pressure and cannot wait for a CRD.
 */
final class Reflector<T extends HasMetadata> implements Runnable {
  private static final Logger LOG = Logger.getLogger(Reflector.class);
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofMillis(500), Duration.ofSeconds(20));

  /** The server sends a bookmark every minute, so a longer silence is a dead connection. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(90);

  /** A watch that ends sooner with no event counts as a failure, or it would make a hot loop. */
  private static final Duration VERY_SHORT_WATCH = Duration.ofSeconds(1);

  /** A failure after this long is the first of its run. */
  private static final Duration HEALTHY_WATCH = Duration.ofSeconds(10);

  private static final Duration SHORTEST_WATCH = Duration.ofMinutes(5);

  private final WatchSpec<T> spec;
  private final WatchCache<T> cache;
  private final ApiConnection api;
  private final ObjectDecoder<T> decoder;
  private final Lister lister;
  private final List<Meter> meters;
  private final CountDownLatch synced = new CountDownLatch(1);

  private volatile long lastContact = System.nanoTime();
  private volatile @Nullable ApiFailure reported;
  private boolean mustList = true;
  private int listedInEpoch;
  private boolean endedEarly;

  /** The name is for metrics. */
  Reflector(
      WatchSpec<T> spec,
      String name,
      WatchCache<T> cache,
      ApiConnection api,
      Watches.FirstList firstList,
      MeterRegistry metrics) {
    this.spec = spec;
    this.cache = cache;
    this.api = api;
    this.decoder = new ObjectDecoder<>(spec, api.json());
    this.lister = new Lister(spec, api, firstList);
    Tags tags = Tags.of("resource", name);
    meters =
        List.of(
            Gauge.builder(
                    "portico.cache.age.seconds", () -> (System.nanoTime() - lastContact) / 1e9)
                .tags(tags)
                .register(metrics),
            Gauge.builder("portico.cache.forbidden", () -> isForbidden() ? 1 : 0)
                .tags(tags)
                .register(metrics),
            Gauge.builder("portico.cache.unreadable.objects", decoder::unreadableCount)
                .tags(tags)
                .register(metrics));
  }

  @Override
  public void run() {
    run(() -> {});
  }

  /** Calls {@code onProgress} after each list, and whenever an attempt has ended. */
  void run(Runnable onProgress) {
    try {
      int failures = 0;
      while (true) {
        failures = listAndWatch(onProgress, failures);
        onProgress.run();
        DaemonThreads.sleep(failures == 0 ? Duration.ZERO : BETWEEN_TRIES.after(failures));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  List<Meter> meters() {
    return meters;
  }

  String resource() {
    return spec.resource();
  }

  CountDownLatch synced() {
    return synced;
  }

  boolean isForbidden() {
    ApiFailure failure = reported;
    return failure != null && failure.kind() == FailureKind.FORBIDDEN;
  }

  /** Lists if need be, watches until that ends, and returns how many tries in a row have failed. */
  private int listAndWatch(Runnable onProgress, int failures) throws InterruptedException {
    Optional<Long> openedAt = Optional.empty();
    try {
      try (LineStream events = open(onProgress)) {
        openedAt = Optional.of(System.nanoTime());
        long from = cache.revision();
        recovered();
        for (Optional<byte[]> line = events.next(SILENCE_LIMIT);
            line.isPresent();
            line = events.next(SILENCE_LIMIT)) {
          handle(api.json().readTree(line.get()));
        }
        endedEarly = !lasted(openedAt, SHORTEST_WATCH);
        if (cache.revision() != from || lasted(openedAt, VERY_SHORT_WATCH)) {
          return 0;
        }
      } finally {
        cache.setWatching(false);
      }
    } catch (ApiException e) {
      failed(e.failure());
    } catch (IOException | RuntimeException e) {
      failed(
          ApiFailure.of(
              FailureKind.UNAVAILABLE,
              "the answer could not be read (" + e.getClass().getSimpleName() + ")"));
    }
    return lasted(openedAt, HEALTHY_WATCH) ? 1 : failures + 1;
  }

  private static boolean lasted(Optional<Long> openedAt, Duration duration) {
    return openedAt.filter(start -> System.nanoTime() - start >= duration.toNanos()).isPresent();
  }

  /**
   * etcd may have been restored during an outage. A watch from a revision that was undone gets no
   * error: it skips every change until etcd has reached that revision again.
   */
  private LineStream open(Runnable onProgress) throws InterruptedException, IOException {
    if (endedEarly && !mustList) {
      // The server went away, perhaps for a restore, and this process may have seen no outage.
      mustList = !lister.hasReached(cache.revision());
    }
    endedEarly = false;
    while (true) {
      if (mustList) {
        list();
        onProgress.run();
      }
      LineStream events = api.stream(watchPath());
      if (api.outageEpoch() == listedInEpoch) {
        cache.setWatching(true);
        return events;
      }
      events.close();
      mustList = true;
    }
  }

  private void list() throws InterruptedException, IOException {
    Map<ObjectKey, T> listed = new HashMap<>();
    Set<ObjectKey> present = new HashSet<>();
    long revision =
        lister.list(
            cache.listStarts(),
            item -> {
              ObjectKey key = ObjectDecoder.key(item);
              present.add(key);
              decoder
                  .decode(item)
                  .or(() -> cache.get(key))
                  .ifPresent(object -> listed.put(key, object));
            });
    decoder.forgetAllBut(present);
    cache.replace(listed, revision);
    mustList = false;
    listedInEpoch = api.outageEpoch();
    lastContact = System.nanoTime();
    synced.countDown();
  }

  private String watchPath() {
    return spec.pathWith(
        Map.of(
            "watch",
            "true",
            "allowWatchBookmarks",
            "true",
            "resourceVersion",
            Long.toString(cache.revision()),
            "timeoutSeconds",
            Long.toString(
                ThreadLocalRandom.current()
                    .nextLong(SHORTEST_WATCH.toSeconds(), 2 * SHORTEST_WATCH.toSeconds()))));
  }

  private void handle(JsonNode event) throws JsonProcessingException {
    JsonNode object = event.path("object");
    ObjectKey key = ObjectDecoder.key(object);
    long revision = ObjectDecoder.revision(object);
    switch (event.path("type").asText()) {
      case "ADDED", "MODIFIED" ->
          decoder
              .decode(object)
              .ifPresentOrElse(
                  decoded -> cache.observe(key, decoded, revision),
                  () -> cache.advanceTo(revision));
      case "DELETED" -> {
        decoder.forget(key);
        cache.observe(key, null, revision);
      }
      case "BOOKMARK" -> cache.advanceTo(revision);
      case "ERROR" -> {
        ApiFailure failure =
            FailureClassifier.status("watch", api.json().treeToValue(object, Status.class));
        api.backOff(spec.path(), failure);
        throw new ApiException(failure);
      }
      default ->
          throw new ApiException(
              ApiFailure.of(FailureKind.UNAVAILABLE, "the watch sent an event of no known type"));
    }
    lastContact = System.nanoTime();
  }

  private void failed(ApiFailure failure) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException("The connection was closed on purpose");
    }
    FailureKind kind = failure.kind();
    // A list is expensive, so an overloaded server is asked only to resume.
    mustList |=
        failure.retryAfter().isEmpty()
            ? kind != FailureKind.THROTTLED
            : kind == FailureKind.EXPIRED;
    if (kind == FailureKind.NOT_FOUND && spec.optional()) {
      LOG.debugf("%s is not installed.", spec.resource());
      cache.listStarts();
      cache.replace(Map.of(), 0);
      lastContact = System.nanoTime();
      synced.countDown();
    } else if (kind == FailureKind.EXPIRED
        || kind == FailureKind.THROTTLED
        || failure.retryAfter().isPresent()) {
      LOG.debugf("The watch of %s was cut short: %s", spec.resource(), failure.message());
    } else {
      report(failure);
    }
  }

  private void report(ApiFailure failure) {
    ApiFailure before = reported;
    reported = failure;
    if (before != null && before.kind() == failure.kind()) {
      return;
    }
    switch (failure.kind()) {
      case FORBIDDEN ->
          LOG.errorf(
              "Access to %s is denied, so changes to them go unnoticed: %s. Check this process's"
                  + " credentials and RBAC.",
              spec.resource(), failure.message());
      case NOT_FOUND ->
          LOG.errorf("The cluster does not know %s. Install Portico's CRDs.", spec.resource());
      default ->
          LOG.warnf(
              "Cannot watch %s, and will keep trying: %s", spec.resource(), failure.message());
    }
  }

  private void recovered() {
    lastContact = System.nanoTime();
    if (reported != null) {
      reported = null;
      LOG.infof("Watching %s again.", spec.resource());
    }
  }
}
