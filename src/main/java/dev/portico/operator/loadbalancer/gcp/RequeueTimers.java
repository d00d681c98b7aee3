package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.LoadBalancer;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Reconciles a LoadBalancer again after a delay, for waits that no event ends. */
final class RequeueTimers extends AbstractEventSource<Void, LoadBalancer> {
  /** In System.nanoTime(), each load balancer's earliest timer. */
  private final Map<String, Long> due = new HashMap<>();

  RequeueTimers() {
    super(Void.class);
  }

  synchronized void after(Duration delay, String loadBalancer) {
    long time = System.nanoTime() + delay.toNanos();
    Long earlier = due.get(loadBalancer);
    if (earlier == null || time - earlier < 0) {
      due.put(loadBalancer, time);
      CompletableFuture.delayedExecutor(delay.toMillis(), TimeUnit.MILLISECONDS)
          .execute(
              () -> {
                forget(loadBalancer, time);
                if (isRunning()) {
                  getEventHandler()
                      .handleEvent(
                          new io.javaoperatorsdk.operator.processing.event.Event(
                              new ResourceID(loadBalancer)));
                }
              });
    }
  }

  private synchronized void forget(String loadBalancer, long time) {
    due.remove(loadBalancer, time);
  }

  @Override
  public Set<Void> getSecondaryResources(LoadBalancer primary) {
    return Set.of();
  }
}
