package dev.portico.balancer;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.Problem;
import dev.portico.api.Waiting;
import dev.portico.kube.reconcile.Sweeper;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;
import java.util.Optional;

/** Makes LoadBalancers real. */
public interface Provider extends Sweeper.Sweep {

  /**
   * What the provider sees of a load balancer.
   *
   * @param status without conditions
   * @param unavailable why it takes no traffic, if so
   */
  record Observation(
      LoadBalancerStatus status, List<Problem> problems, Optional<Waiting> unavailable) {}

  boolean serves(LoadBalancer loadBalancer);

  /** Sources that wake a LoadBalancer when something of the provider's changes. */
  List<EventSource<?, LoadBalancer>> eventSources();

  void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context);

  /** Reads only caches. */
  Observation observe(LoadBalancer loadBalancer);

  /** Returns whether everything is gone. If not, an event source will wake the LoadBalancer. */
  boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context);
}
