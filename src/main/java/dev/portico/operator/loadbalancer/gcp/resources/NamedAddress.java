package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import dev.portico.net.HostAddresses;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * An address that a user reserved. Config Connector would create one that is missing and erase the
 * labels of one that is there, so it has no object: forwarding rules refer to it by its path.
 *
 * <p>A rule's status has no IP. To learn it, a second object reads Portico's own rule, with
 * state-into-spec: merge. That one has no target, so it can create nothing. The IP is then noted on
 * the rule, and the reader goes.
 */
final class NamedAddress {
  private static final String EXTERNAL = "/ipAddress/addressRef/external";

  private final CloudPlanBuilder builder;
  private final CloudScope scope;
  private final String cloudName;

  NamedAddress(CloudPlanBuilder builder, String cloudName) {
    this.builder = builder;
    this.scope = builder.scope;
    this.cloudName = cloudName;
  }

  /** The name of the address at which a rule listens, if a user named it. */
  static Optional<String> of(ObservedObject rule, Map<String, ObservedObject> objects) {
    return Optional.ofNullable(objects.get(rule.addressName()))
        .filter(address -> !address.ownsCloudResource())
        .map(ObservedObject::cloudName)
        .or(() -> Optional.of(rule.spec().at(EXTERNAL).asText().replaceFirst(".*/", "")))
        .filter(name -> !name.isEmpty() && !rule.isReader());
  }

  /** The objects that exist for a named address, each with that address's name. */
  static Map<String, String> objects(CloudSnapshot snapshot) {
    Map<String, String> addresses = new TreeMap<>();
    snapshot
        .all(CloudKind.ADDRESS)
        .filter(address -> !address.ownsCloudResource())
        .forEach(adopted -> addresses.put(adopted.name(), adopted.cloudName()));
    snapshot
        .rules()
        .forEach(
            rule -> of(rule, snapshot.found()).ifPresent(name -> addresses.put(rule.name(), name)));
    snapshot
        .all(CloudKind.FORWARDING_RULE)
        .filter(ObservedObject::isReader)
        .forEach(
            reader ->
                Optional.ofNullable(addresses.get(reader.cloudName()))
                    .ifPresent(name -> addresses.put(reader.name(), name)));
    return addresses;
  }

  static boolean awaitsIp(DesiredObject rule) {
    return !rule.spec().at(EXTERNAL).isMissingNode()
        && !rule.annotations().containsKey(StateAnnotations.IP);
  }

  /** Part of its rules' names. The first release adopted the address, in an object of this name. */
  String key() {
    return scope.name(CloudKind.ADDRESS, "borrowed", cloudName);
  }

  /** Whether the load balancer listens there already. */
  boolean isServing() {
    List<String> published = builder.snapshot.loadBalancer().statusOrEmpty().addresses();
    return adoptedIp().filter(published::contains).isPresent()
        || Stream.of(80, 443)
            .map(port -> ForwardingResources.ruleName(scope, "IPV4", port, key()))
            .anyMatch(
                rule ->
                    builder.snapshot.wasServing(rule)
                        || builder
                            .snapshot
                            .find(rule)
                            .filter(ObservedObject::isCreated)
                            .isPresent());
  }

  /** Completes a rule's spec, and asks for what its IP is learnt from. */
  DesiredObject rule(String name, ObjectNode spec) {
    Optional<ObservedObject> existing = builder.snapshot.find(name);
    Optional<ObservedObject> adopted = builder.snapshot.find(key());
    spec.set(
        "ipAddress",
        JsonSpecs.with("addressRef", JsonSpecs.external(scope.path("addresses", cloudName))));
    // The first release named no subnet, and that of a rule cannot change.
    boolean madeWithoutSubnet =
        existing
            .filter(rule -> !rule.object().isMarkedForDeletion())
            .map(
                rule ->
                    !rule.spec().has("subnetworkRef")
                        && (rule.isCreated() || rule.addressName().isEmpty()))
            .orElse(adopted.isPresent() && builder.snapshot.wasServing(name));
    if (scope.isRegional() && !madeWithoutSubnet) {
      spec.set(
          "subnetworkRef",
          GcpSettings.Pin.of(cloudName, scope.settings().addresses())
              .map(GcpSettings.Pin::subnetwork)
              .map(scope::subnetwork)
              .orElseGet(scope::subnetwork));
    }
    Optional<ObservedObject> made = existing.filter(ObservedObject::isCreated);
    String reader = scope.name(CloudKind.FORWARDING_RULE, "reader", "reader", name);
    Optional<String> ip =
        Stream.of(
                existing.map(rule -> rule.annotation(StateAnnotations.IP)),
                adoptedIp(),
                builder.snapshot.find(reader).map(each -> each.spec().at(EXTERNAL).asText()),
                builder.snapshot.find(reader).map(each -> each.spec().at("/ipAddress/ip").asText()))
            .flatMap(Optional::stream)
            .filter(HostAddresses::isIp)
            .findFirst();
    if (ip.isEmpty()) {
      builder.snapshot.find(reader).filter(ObservedObject::isApplied).ifPresent(this::reportUnread);
    }
    if (existing.filter(rule -> !rule.annotation(StateAnnotations.IP).isEmpty()).isEmpty()) {
      adopted.ifPresent(address -> builder.want(address.asDesired()));
      if (made.isPresent() && (ip.isEmpty() || builder.snapshot.find(reader).isPresent())) {
        builder.want(
            new DesiredObject(
                CloudKind.FORWARDING_RULE,
                reader,
                scope.specWithLocation().put("resourceID", name),
                Map.of(StateAnnotations.BORROWED, "true"),
                false));
      }
    }
    DesiredObject rule = DesiredObject.of(CloudKind.FORWARDING_RULE, name, spec);
    return ip.map(known -> rule.withAnnotation(StateAnnotations.IP, known)).orElse(rule);
  }

  private Optional<String> adoptedIp() {
    return builder
        .snapshot
        .find(key())
        .map(address -> address.status().at("/observedState/address").asText());
  }

  private void reportUnread(ObservedObject reader) {
    builder.report(
        CloudPlanBuilder.LOAD_BALANCER,
        Reason.CLOUD_FAILURE.at(
            ObjectField.of(reader.object(), "spec.ipAddress"),
            "Config Connector has not filled it in, so the IP of address "
                + cloudName
                + " is not published",
            "Have its default controller, not the direct one, reconcile forwarding rules in this"
                + " namespace"));
  }
}
