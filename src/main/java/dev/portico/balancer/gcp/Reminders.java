package dev.portico.balancer.gcp;

import dev.portico.api.LoadBalancer;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Wakes a LoadBalancer that waits for something of which no event will tell. */
final class Reminders extends AbstractEventSource<Void, LoadBalancer> {
  private final Set<String> due = ConcurrentHashMap.newKeySet();

  Reminders() {
    super(Void.class);
  }

  void after(Duration delay, String loadBalancer) {
    if (due.add(loadBalancer)) {
      CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS)
          .execute(
              () -> {
                due.remove(loadBalancer);
                if (isRunning()) {
                  getEventHandler()
                      .handleEvent(
                          new io.javaoperatorsdk.operator.processing.event.Event(
                              new ResourceID(loadBalancer)));
                }
              });
    }
  }

  @Override
  public Set<Void> getSecondaryResources(LoadBalancer primary) {
    return Set.of();
  }
}
