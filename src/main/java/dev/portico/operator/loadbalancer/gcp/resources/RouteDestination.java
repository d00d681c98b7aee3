package dev.portico.operator.loadbalancer.gcp.resources;

/** Where a route can be sent at this moment. */
sealed interface RouteDestination {
  /** A backend service that the cloud has. */
  record Ready(String backendService) implements RouteDestination {}

  /** Its backend service is on its way. Until then the path goes where it went. */
  record Pending() implements RouteDestination {}

  /** Its backend service cannot be made. The path keeps its old one, or else is closed. */
  record Broken() implements RouteDestination {}

  /** The empty backend service. */
  record Closed() implements RouteDestination {}
}
