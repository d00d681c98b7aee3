package dev.portico.kube.reconcile;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Limits how many of the SDK's threads one namespace takes. The SDK has one queue, in order of
 * arrival. A pass beyond the share ends at once, and waits here, so other namespaces' passes go by.
 */
public final class NamespaceShares {
  /** Half of the SDK's threads, in passes of weight 1. */
  static final int SHARE = 8;

  /** One namespace's objects, each with its weight. */
  private static final class Share {
    /** In order of arrival. */
    private final Map<ObjectKey, Integer> waiting = new LinkedHashMap<>();

    /** Their turn has come, and their pass has yet to begin. */
    private final Map<ObjectKey, Integer> called = new HashMap<>(2);

    private final Map<ObjectKey, Integer> running = new HashMap<>(2);

    boolean hasRoom(int weight) {
      int taken =
          Stream.concat(called.values().stream(), running.values().stream())
              .mapToInt(each -> each)
              .sum();
      return taken == 0 || taken + weight <= SHARE;
    }
  }

  private final Map<String, Share> shares = new HashMap<>();
  private volatile Consumer<ObjectKey> trigger = key -> {};

  /** Register it with the reconciler. */
  public <P extends HasMetadata> EventSource<?, P> eventSource() {
    return new CallbackEventSource<>(NamespaceShares.class, this::open);
  }

  /** A new term reconciles every object anyway. */
  synchronized Runnable open(Consumer<ObjectKey> reconcile) {
    shares.clear();
    trigger = reconcile;
    return () -> trigger = key -> {};
  }

  /**
   * Whether the pass may go on, and must then {@link #leave}. If not, it is repeated in its turn.
   *
   * @param atOnce for a pass that has waited in another queue
   */
  public synchronized boolean enter(ObjectKey key, int weight, boolean atOnce) {
    Share share = shares.computeIfAbsent(key.namespace(), unused -> new Share());
    if (share.called.remove(key) != null
        || atOnce
        || (share.waiting.isEmpty() && share.hasRoom(weight))) {
      share.waiting.remove(key);
      share.running.put(key, weight);
      return true;
    }
    share.waiting.put(key, weight);
    return false;
  }

  public void leave(ObjectKey key) {
    callNext(key, share -> share.running.remove(key)).forEach(trigger);
  }

  /** The SDK drops the event for an object that is gone, which must not keep its place. */
  public void forget(ObjectKey key) {
    callNext(
            key,
            share -> {
              share.waiting.remove(key);
              share.called.remove(key);
            })
        .forEach(trigger);
  }

  private synchronized List<ObjectKey> callNext(ObjectKey key, Consumer<Share> change) {
    Share share = shares.get(key.namespace());
    if (share == null) {
      return List.of();
    }
    change.accept(share);
    List<ObjectKey> next = new ArrayList<>();
    for (Map.Entry<ObjectKey, Integer> first : share.waiting.entrySet()) {
      if (!share.hasRoom(first.getValue())) {
        break;
      }
      share.called.put(first.getKey(), first.getValue());
      next.add(first.getKey());
    }
    next.forEach(share.waiting::remove);
    if (share.called.isEmpty() && share.running.isEmpty()) {
      shares.remove(key.namespace());
    }
    return next;
  }
}
