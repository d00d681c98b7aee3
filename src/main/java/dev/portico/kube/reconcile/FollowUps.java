package dev.portico.kube.reconcile;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * A second, slower queue in front of a reconciler. The SDK has one queue, in order of arrival, so
 * bookkeeping for a thousand objects would hold up the one write that the next object waits for.
 * What is postponed here is reconciled a few at a time, once urgent writes have paused.
 */
public final class FollowUps {
  /** The pause in urgent writes that lets follow-ups begin. */
  private static final Duration QUIET = Duration.ofMillis(100);

  /** After this a follow-up goes ahead, however many urgent writes there are. */
  private static final Duration MAX_DELAY = Duration.ofSeconds(10);

  /** The SDK drops the event for an object that is gone, and no pass then ends its turn. */
  private static final Duration MAX_TURN = Duration.ofSeconds(1);

  private static final int AT_ONCE = 4;

  private final LongSupplier nanoTime;

  /** Each with the time when it was first postponed, in that order. */
  private final Map<ObjectKey, Long> waiting = new LinkedHashMap<>();

  /** Each with the time when its turn began. */
  private final Map<ObjectKey, Long> running = new HashMap<>();

  private long lastUrgent;

  public FollowUps(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    lastUrgent = nanoTime.getAsLong() - QUIET.toNanos();
  }

  /** Register it with the reconciler. */
  public <P extends HasMetadata> EventSource<?, P> eventSource() {
    return new CallbackEventSource<>(
        FollowUps.class,
        trigger -> {
          Thread thread = DaemonThreads.named("follow-ups").newThread(() -> dispatch(trigger));
          thread.start();
          return thread::interrupt;
        });
  }

  /** Notes a write that traffic waits for. */
  public synchronized void urgentWrite() {
    lastUrgent = nanoTime.getAsLong();
  }

  /** Has the object reconciled when its turn comes. */
  public synchronized void add(ObjectKey key) {
    if (waiting.putIfAbsent(key, nanoTime.getAsLong()) == null && waiting.size() == 1) {
      notifyAll();
    }
  }

  /** Whether a pass should leave the rest of its work for later. The object is then queued. */
  public synchronized boolean postpones(ObjectKey key) {
    if (running.containsKey(key) || isQuiet(nanoTime.getAsLong())) {
      waiting.remove(key);
      return false;
    }
    add(key);
    return true;
  }

  /** Call it at the end of each pass. */
  public synchronized void passEnded(ObjectKey key) {
    if (running.remove(key) != null) {
      notifyAll();
    }
  }

  /** The object whose turn begins now, if there is one. */
  synchronized Optional<ObjectKey> poll() {
    long now = nanoTime.getAsLong();
    running.values().removeIf(began -> now - began >= MAX_TURN.toNanos());
    Optional<ObjectKey> next =
        waiting.entrySet().stream()
            .findFirst()
            .filter(
                first ->
                    running.size() < AT_ONCE
                        && (isQuiet(now) || now - first.getValue() >= MAX_DELAY.toNanos()))
            .map(Map.Entry::getKey);
    next.ifPresent(waiting::remove);
    next.ifPresent(key -> running.put(key, now));
    return next;
  }

  private boolean isQuiet(long now) {
    return now - lastUrgent >= QUIET.toNanos();
  }

  private void dispatch(Consumer<ObjectKey> trigger) {
    try {
      while (true) {
        trigger.accept(take());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized ObjectKey take() throws InterruptedException {
    Optional<ObjectKey> next = poll();
    while (next.isEmpty()) {
      wait(waiting.isEmpty() ? 0 : QUIET.toMillis() / 4);
      next = poll();
    }
    return next.get();
  }
}
