package dev.portico.kube.reconcile;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.Set;
import java.util.function.Consumer;

/** An event source that turns callbacks within this process into reconciles. */
public final class CallbackEventSource<T, P extends HasMetadata> extends AbstractEventSource<T, P> {
  /** Starts passing the keys of primaries to {@code trigger}, and returns what stops that. */
  public interface Subscription {
    Runnable open(Consumer<ObjectKey> trigger);
  }

  private final Subscription subscription;
  private Runnable unsubscribe = () -> {};

  CallbackEventSource(Class<T> type, Subscription subscription) {
    super(type);
    this.subscription = subscription;
  }

  public static <P extends HasMetadata> EventSource<Void, P> of(Subscription subscription) {
    return new CallbackEventSource<>(Void.class, subscription);
  }

  @Override
  public synchronized void start() {
    unsubscribe = subscription.open(this::trigger);
    super.start();
  }

  @Override
  public synchronized void stop() {
    unsubscribe.run();
    unsubscribe = () -> {};
    super.stop();
  }

  @Override
  public Set<T> getSecondaryResources(P primary) {
    throw new UnsupportedOperationException("Read the cache instead");
  }

  private void trigger(ObjectKey key) {
    String namespace = key.namespace().isEmpty() ? null : key.namespace();
    getEventHandler().handleEvent(new Event(new ResourceID(key.name(), namespace)));
  }
}
