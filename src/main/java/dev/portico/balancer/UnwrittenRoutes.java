package dev.portico.balancer;

/** Knows of routes whose RouteTable is missing, because it is new or was deleted by accident. */
public interface UnwrittenRoutes {
  boolean mayWant(String loadBalancer);
}
