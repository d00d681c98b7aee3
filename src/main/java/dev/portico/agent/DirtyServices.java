package dev.portico.agent;

import dev.portico.problem.ObjectKey;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The Services whose rules may be out of date. Changes during one sync form the next batch. */
final class DirtyServices {
  /**
   * Work for one sync.
   *
   * @param since when the oldest of it arrived
   * @param triggers when the changes to endpoints took place, where their slices say
   */
  record Batch(Set<ObjectKey> services, Instant since, List<Instant> triggers) {}

  private Set<ObjectKey> services = new HashSet<>();
  private List<Instant> triggers = new ArrayList<>();
  private Optional<Instant> since = Optional.empty();

  synchronized void add(ObjectKey service) {
    services.add(service);
    wake();
  }

  synchronized void addTrigger(Instant time) {
    triggers.add(time);
  }

  /** Asks for a sync, though no Service has changed. */
  synchronized void wake() {
    if (since.isEmpty()) {
      since = Optional.of(Instant.now());
      notifyAll();
    }
  }

  synchronized Optional<Instant> waitingSince() {
    return since;
  }

  /** Waits for work, but no longer than this. */
  synchronized Batch take(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (since.isEmpty() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    Batch batch = new Batch(services, since.orElseGet(Instant::now), triggers);
    services = new HashSet<>();
    triggers = new ArrayList<>();
    since = Optional.empty();
    return batch;
  }
}
