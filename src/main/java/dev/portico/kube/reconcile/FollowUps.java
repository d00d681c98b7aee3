package dev.portico.kube.reconcile;

import dev.portico.api.NamespaceQueue;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * A second, slower queue in front of a reconciler. The SDK has one queue, in order of arrival, so
 * bookkeeping for a thousand objects would hold up the one write that the next object waits for.
 * What is postponed here is reconciled a few at a time, once urgent writes have paused, with
 * namespaces in turn.
 */
public final class FollowUps {
  /** The pause in urgent writes that lets follow-ups begin. */
  private static final Duration QUIET = Duration.ofMillis(100);

  /** After this a follow-up goes ahead, however many urgent writes there are. */
  private static final Duration MAX_DELAY = Duration.ofSeconds(10);

  /** The SDK drops the event for an object that is gone, and no pass then ends its turn. */
  private static final Duration MAX_TURN = Duration.ofSeconds(1);

  /** Without a pause one still goes this often, so that a burst holds up no other namespace's. */
  private static final Duration TRICKLE = Duration.ofMillis(200);

  private static final int AT_ONCE = 4;

  private final LongSupplier nanoTime;

  /** Each with the time when it was first postponed. */
  private final Map<ObjectKey, Long> waiting = new HashMap<>();

  /** It may still have some that no longer wait. */
  private final NamespaceQueue<ObjectKey> order = new NamespaceQueue<>();

  /** Each with the time when its turn began. */
  private final Map<ObjectKey, Long> running = new HashMap<>();

  /** Turns whose pass has not ended, however long ago it began. */
  private final Set<ObjectKey> begun = new HashSet<>();

  private long lastUrgent;
  private long lastTurn;

  public FollowUps(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    lastTurn = nanoTime.getAsLong();
    lastUrgent = lastTurn - QUIET.toNanos();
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
    if (waiting.putIfAbsent(key, nanoTime.getAsLong()) == null) {
      order.add(key.namespace(), key);
      if (waiting.size() == 1) {
        notifyAll();
      }
    }
  }

  /** Whether a pass should leave the rest of its work for later. The object is then queued. */
  public synchronized boolean postpones(ObjectKey key) {
    if (running.containsKey(key) || begun.contains(key) || isQuiet(nanoTime.getAsLong())) {
      waiting.remove(key);
      return false;
    }
    add(key);
    return true;
  }

  /** Call it at the start of each pass. Returns whether it is the object's turn. */
  public synchronized boolean passBegins(ObjectKey key) {
    return running.containsKey(key) && begun.add(key);
  }

  /** Call it at the end of each pass. */
  public synchronized void passEnded(ObjectKey key) {
    boolean hadBegun = begun.remove(key);
    if (running.remove(key) != null || hadBegun) {
      notifyAll();
    }
  }

  /** The object whose turn begins now, if there is one. */
  synchronized Optional<ObjectKey> poll() {
    long now = nanoTime.getAsLong();
    running.values().removeIf(began -> now - began >= MAX_TURN.toNanos());
    while (running.size() < AT_ONCE) {
      Optional<ObjectKey> next = order.poll(key -> isDue(key, now));
      if (next.isEmpty()) {
        break;
      }
      Long since = waiting.remove(next.get());
      if (since != null) {
        running.put(next.get(), now);
        lastTurn = now - since >= MAX_DELAY.toNanos() ? lastTurn : now;
        return next;
      }
    }
    return Optional.empty();
  }

  private boolean isDue(ObjectKey key, long now) {
    Long since = waiting.get(key);
    // Slow passes count against their own namespace alone.
    if (begun.stream().filter(other -> other.namespace().equals(key.namespace())).count()
        >= AT_ONCE) {
      return false;
    }
    return since == null
        || isQuiet(now)
        || now - since >= MAX_DELAY.toNanos()
        || Math.min(now - since, now - lastTurn) >= TRICKLE.toNanos();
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
