package dev.portico.api;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A queue that takes namespaces in turn, and each one's items in order. Not thread-safe. */
public final class NamespaceQueue<T> {
  /** In the order of their turns. None is empty. */
  private final Map<String, Deque<T>> queues = new LinkedHashMap<>();

  private int size;

  public void add(String namespace, T item) {
    queues.computeIfAbsent(namespace, unused -> new ArrayDeque<>(2)).addLast(item);
    size++;
  }

  public Optional<T> poll() {
    return poll(item -> true);
  }

  /** Passes over each namespace whose next item is not ready. */
  public Optional<T> poll(Predicate<T> isReady) {
    return queues.entrySet().stream()
        .filter(queue -> isReady.test(queue.getValue().getFirst()))
        .findFirst()
        .map(queue -> takeTurn(queue.getKey(), queue.getValue()));
  }

  private T takeTurn(String namespace, Deque<T> items) {
    queues.remove(namespace);
    if (items.size() > 1) {
      queues.put(namespace, items);
    }
    size--;
    return items.removeFirst();
  }

  /** The next item of each namespace. */
  public Stream<T> heads() {
    return queues.values().stream().map(Deque::getFirst);
  }

  public boolean has(String namespace) {
    return queues.containsKey(namespace);
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }
}
