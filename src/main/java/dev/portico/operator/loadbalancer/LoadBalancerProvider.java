package dev.portico.operator.loadbalancer;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.PendingReason;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.problem.Problem;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;
import java.util.Optional;

/** One kind of data plane, with the workflow and event sources for its LoadBalancers. */
public interface LoadBalancerProvider extends Sweeper.Sweep {

  /**
   * What the provider sees of a load balancer.
   *
   * @param status without conditions
   * @param unavailable why it takes no traffic, if so
   */
  record Observation(
      LoadBalancerStatus status, List<Problem> problems, Optional<PendingReason> unavailable) {}

  boolean serves(LoadBalancer loadBalancer);

  /** Sources that wake a LoadBalancer when something of the provider's changes. */
  List<EventSource<?, LoadBalancer>> eventSources();

  /** Runs the provider's workflow. */
  void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context);

  /** Reads only caches. */
  Observation observe(LoadBalancer loadBalancer);

  /** Returns whether everything is gone. If not, an event source will wake the LoadBalancer. */
  boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context);
}
