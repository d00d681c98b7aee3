package dev.portico.balancer.gcp.plan;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.Field;
import dev.portico.api.GcpSettings;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.routing.DnsNames;
import dev.portico.routing.Member;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A table that holds hosts on the load balancer. */
record Tenant(RouteTable table, Member routing) {
  ObjectKey key() {
    return routing.key();
  }

  RouteTableSpec spec() {
    return table.getSpec();
  }

  CloudFrontEnd frontEnd() {
    return spec().frontEndOrNone();
  }

  Optional<String> address(Site site) {
    return Optional.ofNullable(
        site.isRegional() ? frontEnd().regionalAddress() : frontEnd().globalAddress());
  }

  Field addressField(Site site) {
    return annotation(
        site.isRegional() ? GkeAnnotations.REGIONAL_ADDRESS : GkeAnnotations.GLOBAL_ADDRESS);
  }

  Field annotation(String key) {
    return field("metadata.annotations[" + key + "]");
  }

  Field field(String path) {
    return new Field(spec().source().kind(), key(), path);
  }

  /** Why the table may not use the cloud resource that it names, if so. */
  Optional<Problem> refusal(
      Field field, String name, List<GcpSettings.Pin> pins, String classField, String consequence) {
    if (!DnsNames.isCloudName(name) || Site.isPorticos(name)) {
      return Optional.of(
          Reason.CLOUD_NAME_NOT_ALLOWED.at(
              field,
              Field.quote(name)
                  + (Site.isPorticos(name)
                      ? " is Portico's own, and goes with its load balancer"
                      : " is not a cloud resource's name")
                  + consequence,
              "Name a resource that you made"));
    }
    return Stream.of(name, "*")
        .flatMap(wanted -> pins.stream().filter(pin -> pin.name().equals(wanted)))
        .findFirst()
        .filter(pin -> !pin.namespaces().contains(key().namespace()))
        .map(
            pin ->
                Reason.CLOUD_NAME_NOT_ALLOWED.at(
                    field,
                    name + " is reserved for other namespaces" + consequence,
                    "Use another, or ask for this namespace in "
                        + classField
                        + " of the LoadBalancerClass"));
  }
}
