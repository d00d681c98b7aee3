package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteFilters;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A table that holds hosts on the load balancer. */
record GroupMember(RouteTable table, ParsedRouteTable routing) {
  ObjectKey key() {
    return routing.key();
  }

  RouteTableSpec spec() {
    return table.getSpec();
  }

  CloudFrontEnd frontEnd() {
    return spec().frontEndOrNone();
  }

  Optional<String> address(CloudScope scope) {
    return Optional.ofNullable(
        scope.isRegional() ? frontEnd().regionalAddress() : frontEnd().globalAddress());
  }

  ObjectField addressField(CloudScope scope) {
    return annotation(
        scope.isRegional() ? GkeAnnotations.REGIONAL_ADDRESS : GkeAnnotations.GLOBAL_ADDRESS);
  }

  ObjectField annotation(String key) {
    return field("metadata.annotations[" + key + "]");
  }

  ObjectField field(String path) {
    return new ObjectField(spec().source().kind(), key(), path);
  }

  /** Whether GKE put the name among the pre-shared ones, for a ManagedCertificate of this table. */
  boolean hasFromGke(String certificate) {
    return CloudFrontEnd.isGkeManaged(certificate) && !frontEnd().managedCertificates().isEmpty();
  }

  /** The hosts that it has rules for, other than for ACME challenges. */
  Stream<Host> sites() {
    return routing.held().stream()
        .filter(
            host ->
                routing.routes().getOrDefault(host, List.of()).stream()
                    .anyMatch(route -> !route.match().isChallenge()));
  }

  /** Those of the whole table. Malformed ones have closed its routes. */
  RouteFilters filters() {
    return RouteFilters.parse(spec().filters()).ifValid().orElse(RouteFilters.NONE);
  }
}
