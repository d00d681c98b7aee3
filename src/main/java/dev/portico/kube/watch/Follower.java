package dev.portico.kube.watch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.ObjectKey;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.Classifier;
import dev.portico.kube.client.LineStream;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.client.Threads;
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
final class Follower<T extends HasMetadata> implements Runnable {
  private static final Logger LOG = Logger.getLogger(Follower.class);
  private static final Backoff BETWEEN_TRIES =
      new Backoff(Duration.ofMillis(500), Duration.ofSeconds(20));

  /** The server sends a bookmark every minute, so a longer silence is a dead connection. */
  private static final Duration SILENCE_LIMIT = Duration.ofSeconds(90);

  /** A watch that ends sooner counts as a failure, or it could be reopened in a hot loop. */
  private static final Duration HEALTHY_WATCH = Duration.ofSeconds(10);

  private final WatchSpec<T> spec;
  private final WatchCache<T> cache;
  private final ApiConnection api;
  private final Decoder<T> decoder;
  private final List<Meter> meters;
  private final CountDownLatch synced = new CountDownLatch(1);

  private volatile long heardAt = System.nanoTime();
  private volatile @Nullable ApiFailure reported;
  private boolean mustList = true;

  Follower(WatchSpec<T> spec, WatchCache<T> cache, ApiConnection api, MeterRegistry metrics) {
    this.spec = spec;
    this.cache = cache;
    this.api = api;
    this.decoder = new Decoder<>(spec, api.json());
    Tags tags = Tags.of("resource", spec.resource());
    meters =
        List.of(
            Gauge.builder("portico.cache.age.seconds", () -> (System.nanoTime() - heardAt) / 1e9)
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
        failures = follow(onProgress).compareTo(HEALTHY_WATCH) < 0 ? failures + 1 : 1;
        onProgress.run();
        Threads.sleep(BETWEEN_TRIES.after(failures));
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
    return failure != null && failure.outcome() == Outcome.FORBIDDEN;
  }

  /** Lists if need be, watches until that ends, and returns how long the watch was open. */
  private Duration follow(Runnable onProgress) throws InterruptedException {
    Optional<Long> openedAt = Optional.empty();
    try {
      if (mustList) {
        list();
        onProgress.run();
      }
      try (LineStream events = api.stream(watchPath())) {
        openedAt = Optional.of(System.nanoTime());
        recovered();
        for (Optional<byte[]> line = events.next(SILENCE_LIMIT);
            line.isPresent();
            line = events.next(SILENCE_LIMIT)) {
          handle(api.json().readTree(line.get()));
        }
      }
    } catch (ApiException e) {
      failed(e.failure());
    } catch (IOException | RuntimeException e) {
      failed(
          ApiFailure.of(
              Outcome.UNAVAILABLE,
              "the answer could not be read (" + e.getClass().getSimpleName() + ")"));
    }
    return openedAt.map(start -> Duration.ofNanos(System.nanoTime() - start)).orElse(Duration.ZERO);
  }

  private void list() throws InterruptedException, IOException {
    cache.listStarts();
    Map<ObjectKey, T> listed = new HashMap<>();
    Set<ObjectKey> present = new HashSet<>();
    String next = "";
    JsonNode page;
    do {
      page =
          api.json()
              .readTree(api.get(spec.pathWith(Map.of("limit", spec.pageSize(), "continue", next))));
      for (JsonNode item : page.required("items")) {
        ObjectKey key = Decoder.key(item);
        present.add(key);
        decoder.decode(item).or(() -> cache.get(key)).ifPresent(object -> listed.put(key, object));
      }
      next = page.path("metadata").path("continue").asText();
    } while (!next.isEmpty());
    decoder.forgetAllBut(present);
    cache.replace(listed, Decoder.revision(page));
    mustList = false;
    heardAt = System.nanoTime();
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
            Integer.toString(ThreadLocalRandom.current().nextInt(300, 600))));
  }

  private void handle(JsonNode event) throws JsonProcessingException {
    JsonNode object = event.path("object");
    ObjectKey key = Decoder.key(object);
    long revision = Decoder.revision(object);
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
            Classifier.status("watch", api.json().treeToValue(object, Status.class));
        api.heed(spec.path(), failure);
        throw new ApiException(failure);
      }
      default ->
          throw new ApiException(
              ApiFailure.of(Outcome.UNAVAILABLE, "the watch sent an event of no known type"));
    }
    heardAt = System.nanoTime();
  }

  private void failed(ApiFailure failure) throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException("The connection was closed on purpose");
    }
    Outcome outcome = failure.outcome();
    // A list is expensive, so an overloaded server is asked only to resume.
    mustList |=
        failure.hint().isEmpty() ? outcome != Outcome.THROTTLED : outcome == Outcome.EXPIRED;
    if (outcome == Outcome.NOT_FOUND && spec.optional()) {
      LOG.debugf("%s is not installed.", spec.resource());
      cache.listStarts();
      cache.replace(Map.of(), 0);
      heardAt = System.nanoTime();
      synced.countDown();
    } else if (outcome == Outcome.EXPIRED
        || outcome == Outcome.THROTTLED
        || failure.hint().isPresent()) {
      LOG.debugf("The watch of %s was cut short: %s", spec.resource(), failure.message());
    } else {
      report(failure);
    }
  }

  private void report(ApiFailure failure) {
    ApiFailure before = reported;
    reported = failure;
    if (before != null && before.outcome() == failure.outcome()) {
      return;
    }
    switch (failure.outcome()) {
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
    heardAt = System.nanoTime();
    if (reported != null) {
      reported = null;
      LOG.infof("Watching %s again.", spec.resource());
    }
  }
}
