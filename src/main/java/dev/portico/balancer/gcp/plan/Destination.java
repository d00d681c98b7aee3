package dev.portico.balancer.gcp.plan;

/** Where a route can be sent at this moment. */
sealed interface Destination {
  /** A backend service that the cloud has. */
  record Ready(String backendService) implements Destination {}

  /** Its backend service is on its way. Until then the path goes where it went. */
  record Pending() implements Destination {}

  /** Its backend service cannot be made. The path keeps its old one, or else is closed. */
  record Broken() implements Destination {}

  /** The empty backend service. */
  record Closed() implements Destination {}
}
