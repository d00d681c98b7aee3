package dev.portico.routing;

import java.util.List;

/** A backend, with its share of a route's requests against the sum of the weights. */
public record WeightedTarget(RouteTarget target, int weight) {
  public static final List<WeightedTarget> UNAVAILABLE =
      List.of(new WeightedTarget(RouteTarget.UNAVAILABLE, 1));
}
