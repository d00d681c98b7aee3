package dev.portico.operator.loadbalancer;

/** Knows of routes whose RouteTable is missing, because it is new or was deleted by accident. */
public interface PendingRouteTables {
  boolean mayWant(String loadBalancer);
}
