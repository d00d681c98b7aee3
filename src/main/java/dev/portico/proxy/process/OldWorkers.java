package dev.portico.proxy.process;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;

/** The replaced processes, oldest first. Their number and their memory are bounded. */
public final class OldWorkers {
  public static final int MAX_COUNT = 5;

  private static final Logger LOG = Logger.getLogger(OldWorkers.class);

  /** Of the container's memory, what all HAProxy processes should fit in after a reload. */
  private static final double PLANNED_SHARE = 0.5;

  /** Past this the kernel might kill the container, so the oldest goes whatever its age. */
  private static final double MAX_SHARE = 0.7;

  private final Deque<OldWorker> workers = new ArrayDeque<>();
  private final long memoryLimit;

  private final AtomicInteger count = new AtomicInteger();
  private final Counter evictions;

  public OldWorkers(long memoryLimit, MeterRegistry metrics) {
    this.memoryLimit = memoryLimit;
    metrics.gauge("portico.haproxy.old.processes", count);
    evictions = metrics.counter("portico.haproxy.evicted.processes");
  }

  void add(HaproxyWorker worker) {
    workers.addLast(new OldWorker(worker));
    count.set(workers.size());
  }

  boolean isEmpty() {
    return workers.isEmpty();
  }

  /**
   * Whether another process of the serving one's size may start. If not, it works towards that.
   *
   * @param grace how long a process may finish its requests before it is ended for this reload
   */
  boolean makeRoom(long servingBytes, Duration grace) {
    boolean fits =
        workers.isEmpty()
            || (workers.size() < MAX_COUNT
                && memoryBytes() + 2 * servingBytes <= PLANNED_SHARE * memoryLimit);
    if (!fits && workers.getFirst().age().compareTo(grace) >= 0) {
      evictOldest("to make room for a reload");
    }
    return fits;
  }

  /** Ends those that have nothing left to do, and the oldest if memory runs short. */
  void reap(long servingBytes) {
    List<OldWorker> finished = workers.stream().filter(OldWorker::isFinished).toList();
    finished.forEach(OldWorker::kill);
    workers.removeAll(finished);
    count.set(workers.size());
    keepWithinMemory(servingBytes);
  }

  /** Whether they fit beside that many more bytes. If not, the oldest is ended. */
  boolean keepWithinMemory(long otherBytes) {
    boolean fit = workers.isEmpty() || memoryBytes() + otherBytes <= MAX_SHARE * memoryLimit;
    if (!fit) {
      evictOldest("because memory is running short");
    }
    return fit;
  }

  void killAll() {
    workers.forEach(OldWorker::kill);
    workers.clear();
  }

  private long memoryBytes() {
    return workers.stream().mapToLong(OldWorker::memoryBytes).sum();
  }

  private void evictOldest(String why) {
    OldWorker oldest = workers.getFirst();
    if (!oldest.isClosing()) {
      LOG.warnf(
          "Closing the connections of the HAProxy process that was replaced %d s ago, %s",
          oldest.age().toSeconds(), why);
      evictions.increment();
      oldest.closeStreams();
    }
  }
}
