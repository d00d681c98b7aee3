package dev.portico.apiservice;

import dev.portico.apiservice.plan.Belief;
import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.Pace;
import dev.portico.apiservice.plan.Reading;
import dev.portico.apiservice.probe.Prober;
import dev.portico.apiservice.probe.Question;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/**
 * Probes the endpoints of one API, each on a schedule of its own, so that none waits for another.
 */
final class Patrol {
  /** What a reconcile wants probed. */
  record Orders(List<Destination> destinations, Question question, Pace pace) {}

  private final Prober prober;
  private final ScheduledExecutorService timer;
  private final Clock clock;
  private final BiConsumer<Patrol, Duration> onReading;
  private Map<Destination, Post> posts = Map.of();

  /**
   * Probes nothing until it has orders.
   *
   * @param onReading is told how long each probe took, once its reading can be seen
   */
  Patrol(
      Prober prober,
      ScheduledExecutorService timer,
      Clock clock,
      BiConsumer<Patrol, Duration> onReading) {
    this.prober = prober;
    this.timer = timer;
    this.clock = clock;
    this.onReading = onReading;
  }

  /**
   * Starts on new endpoints and drops the others.
   *
   * @return what is believed of them, or nothing while a verdict would be premature
   */
  synchronized Optional<Map<Destination, Reading>> follow(Orders orders) {
    // Latecomers are not waited for as well, or steady churn could put a verdict off for ever.
    boolean waiting =
        orders.destinations().stream()
            .map(posts::get)
            .anyMatch(post -> post != null && post.isAwaited());
    Map<Destination, Post> next = new HashMap<>();
    Map<Destination, Reading> readings = new HashMap<>();
    for (Destination destination : orders.destinations()) {
      Post post = postFor(destination, orders, !waiting);
      next.put(destination, post);
      post.belief.believed().ifPresent(reading -> readings.put(destination, reading));
    }
    replacePosts(next);
    boolean premature =
        next.values().stream().anyMatch(Post::isAwaited) || (readings.isEmpty() && !next.isEmpty());
    return premature ? Optional.empty() : Optional.of(readings);
  }

  /** Brings forward each endpoint's next probe, if it is due later. */
  synchronized void probeBy(Instant deadline) {
    posts.values().forEach(post -> post.probeBy(deadline));
  }

  synchronized void stop() {
    replacePosts(Map.of());
  }

  private Post postFor(Destination destination, Orders orders, boolean awaited) {
    Post old = posts.get(destination);
    if (old != null && old.question.equals(orders.question()) && old.pace.equals(orders.pace())) {
      return old;
    }
    Post post =
        old != null && old.question.serverName().equals(orders.question().serverName())
            ? new Post(destination, orders, old.belief, old.awaited)
            : new Post(destination, orders, Belief.NONE, awaited);
    post.schedule(Duration.ZERO);
    return post;
  }

  private void replacePosts(Map<Destination, Post> next) {
    posts.values().stream()
        .filter(post -> !post.equals(next.get(post.destination)))
        .forEach(post -> post.due.cancel(false));
    posts = next;
  }

  /** Guarded by the patrol's lock. */
  private final class Post {
    private final Destination destination;
    private final Question question;
    private final Pace pace;
    private final boolean awaited;
    private Belief belief;
    private Future<?> due = CompletableFuture.completedFuture(null);
    private Instant dueAt = Instant.MIN;
    private Instant endedAt = Instant.EPOCH;
    private boolean probing;

    Post(Destination destination, Orders orders, Belief belief, boolean awaited) {
      this.destination = destination;
      this.question = orders.question();
      this.pace = orders.pace();
      this.belief = belief;
      this.awaited = awaited;
    }

    boolean isAwaited() {
      return awaited && belief.believed().isEmpty();
    }

    void probeBy(Instant deadline) {
      Instant at = Collections.max(List.of(deadline, endedAt.plus(Pace.QUICK)));
      if (!probing && at.isBefore(dueAt)) {
        due.cancel(false);
        schedule(Duration.between(clock.instant(), at));
      }
    }

    void schedule(Duration delay) {
      dueAt = clock.instant().plus(delay);
      due = timer.schedule(this::probe, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a probe never ends in an error
    private void probe() {
      synchronized (Patrol.this) {
        if (probing || !isCurrent()) {
          return;
        }
        probing = true;
      }
      long start = System.nanoTime();
      prober
          .probe(destination, question)
          .thenAcceptAsync(
              reading -> take(reading, Duration.ofNanos(System.nanoTime() - start)), timer);
    }

    private void take(Reading reading, Duration took) {
      synchronized (Patrol.this) {
        if (!isCurrent()) {
          return;
        }
        probing = false;
        endedAt = clock.instant();
        belief = belief.after(reading, pace);
        due.cancel(false);
        schedule(belief.untilNextProbe(pace));
      }
      onReading.accept(Patrol.this, took);
    }

    private boolean isCurrent() {
      return equals(posts.get(destination));
    }
  }
}
