package dev.portico.apiservice;

import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** An event source for what happens in this process, and not in the cluster. */
final class Signal<P extends HasMetadata> extends AbstractEventSource<Void, P> {
  /** Starts calling {@code wake}, and returns what stops that. */
  interface Subscription {
    Runnable open(Consumer<ObjectKey> wake);
  }

  private final Subscription subscription;
  private Optional<Runnable> unsubscribe = Optional.empty();

  Signal(Subscription subscription) {
    super(Void.class);
    this.subscription = subscription;
  }

  @Override
  public synchronized void start() {
    unsubscribe =
        Optional.of(
            subscription.open(
                key -> getEventHandler().handleEvent(new Event(new ResourceID(key.name())))));
    super.start();
  }

  @Override
  public synchronized void stop() {
    unsubscribe.ifPresent(Runnable::run);
    unsubscribe = Optional.empty();
    super.stop();
  }

  @Override
  public Set<Void> getSecondaryResources(P primary) {
    return Set.of();
  }
}
