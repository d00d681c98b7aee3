package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.CloudStatus;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.PendingReason;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.HostUse;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.Router;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The writes and the status that one reconciliation has decided on.
 *
 * @param status without conditions
 * @param unavailable why it takes no traffic, if so
 * @param awaitsRoutes whether a route table is missing. No event may end that, so the caller polls.
 * @param recheckAt when a timed wait ends
 */
public record CloudPlan(
    List<CloudWrite> steps,
    LoadBalancerStatus status,
    Optional<PendingReason> unavailable,
    boolean awaitsRoutes,
    Optional<Instant> recheckAt) {

  public static CloudPlan of(CloudSnapshot snapshot) {
    CloudPlanBuilder builder = new CloudPlanBuilder(snapshot);
    String name = builder.scope.owner();
    List<GroupMember> holders =
        snapshot.tables().stream()
            .map(table -> new GroupMember(table, ParsedRouteTable.of(table, name, false)))
            .filter(member -> !member.routing().held().isEmpty())
            .toList();
    List<GroupMember> members =
        holders.stream()
            .filter(each -> !LoadBalancerMoves.takesItsAddressAlong(builder, each, holders))
            .toList();
    if (builder.scope.settings().scheme() == GcpSettings.Scheme.MULTI_CLUSTER) {
      return groupsOnly(builder, members);
    }
    if (lacksRoutes(builder, holders)) {
      return unchanged(builder, true);
    }
    if (members.isEmpty()) {
      // DNS may point at the address, so that stays for as long as the load balancer does.
      snapshot
          .all(CloudKind.ADDRESS)
          .filter(ObservedObject::ownsCloudResource)
          .forEach(address -> builder.want(address.asDesired()));
      return finish(builder, Map.of());
    }
    CloudNamePins pins = new CloudNamePins(builder, members);
    NamedAddress.objects(snapshot).entrySet().stream()
        .filter(object -> pins.isRevoked(object.getValue()))
        .forEach(object -> builder.revoked.add(object.getKey()));
    if (members.stream().noneMatch(member -> member.table().isMeantFor(name))) {
      return unchanged(builder, false);
    }
    GroupMembership membership = GroupMembership.of(builder, pins, members);
    if (membership.admitted().isEmpty()) {
      return unchanged(builder, false);
    }
    Router router =
        Router.merge(
            members.stream().map(membership::routing).toList(),
            snapshot.loadBalancer().getSpec().shareHosts(),
            new DomainPins(snapshot.loadBalancer().getSpec().domains()));
    CloudCertificates certificates =
        new CloudCertificates(builder, router, pins, membership.admitted());
    Set<Host> withheld = new TreeSet<>(certificates.shadowedHosts());
    members.stream()
        .flatMap(GroupMember::sites)
        .filter(
            host ->
                Optional.ofNullable(router.hosts().get(host))
                    .filter(held -> held.use() == HostUse.SITE)
                    .isEmpty())
        .forEach(withheld::add);
    BackendSwitches switches = new BackendSwitches(builder);
    UrlMaps maps =
        new UrlMaps(
            builder,
            new CloudHosts(router, withheld, membership.refusedHosts(members)),
            new BackendServices(builder, membership.admitted(), switches),
            switches);
    DesiredObject routes =
        builder.want(
            maps.routes(membership.annotation())
                .withAnnotation(StateAnnotations.NAME_USERS, pins.annotation()));
    return finish(
        builder,
        new ForwardingResources(builder, membership, routes, maps, certificates).annotations);
  }

  /** Nothing can be written, for this reason. */
  public static CloudPlan blocked(CloudSnapshot snapshot, Problem problem) {
    CloudPlanBuilder builder = new CloudPlanBuilder(snapshot);
    builder.report(CloudPlanBuilder.LOAD_BALANCER, problem);
    return unchanged(builder, true);
  }

  /** Whether a table that was being served is missing by accident, or is just being made again. */
  private static boolean lacksRoutes(CloudPlanBuilder builder, List<GroupMember> members) {
    Set<ObjectKey> missing = new HashSet<>(GroupMembership.recorded(builder).keySet());
    members.forEach(member -> missing.remove(member.key()));
    if (missing.isEmpty() && !members.isEmpty()) {
      return false;
    }
    return builder.snapshot.tables().stream()
            .anyMatch(
                table ->
                    table.getStatus() == null
                        && (members.isEmpty() || missing.contains(ObjectKey.of(table))))
        || builder.snapshot.routesMayBeMissing().getAsBoolean();
  }

  private static CloudPlan unchanged(CloudPlanBuilder builder, boolean awaitsRoutes) {
    LoadBalancerStatus before = builder.snapshot.loadBalancer().statusOrEmpty();
    List<String> addresses =
        before.addresses().isEmpty() || !builder.revoked.isEmpty()
            ? ForwardingResources.listening(
                builder.snapshot, rule -> !builder.revoked.contains(rule.name()))
            : before.addresses();
    return new CloudPlan(
        revocations(builder).toList(),
        CloudStatusBuilder.status(builder, addresses, false, Map.of()),
        unavailable(addresses),
        awaitsRoutes,
        Optional.empty());
  }

  /** Deletes the objects at a revoked address at once, since no replacement may ever come. */
  private static Stream<CloudWrite> revocations(CloudPlanBuilder builder) {
    Map<String, ObservedObject> revoked = new TreeMap<>(builder.snapshot.found());
    revoked.keySet().retainAll(builder.revoked);
    return CloudWriteOrder.next(List.of(), revoked, name -> false).stream();
  }

  private static CloudPlan finish(CloudPlanBuilder builder, Map<String, String> annotations) {
    CloudSnapshot snapshot = builder.snapshot;
    List<DesiredObject> loadBalancerWide =
        builder.wanted.values().stream()
            .filter(each -> !builder.tableSpecific.contains(each.name()))
            .toList();
    // What waits for one table's certificate does not keep the others from being served.
    Set<String> waiting =
        loadBalancerWide.stream()
            .filter(each -> each.deferred() && each.kind() == CloudKind.HTTPS_PROXY)
            .map(DesiredObject::name)
            .collect(Collectors.toSet());
    List<DesiredObject> due =
        loadBalancerWide.stream()
            .filter(
                each ->
                    !waiting.contains(each.name())
                        && Collections.disjoint(each.references(), waiting))
            .toList();
    boolean served =
        due.stream().allMatch(builder::isDone)
            && !builder.unserved.contains(CloudPlanBuilder.LOAD_BALANCER)
            && haveSharedSettled(snapshot);

    List<String> before = snapshot.loadBalancer().statusOrEmpty().addresses();
    boolean switched =
        due.stream()
            .filter(each -> each.kind() == CloudKind.FORWARDING_RULE)
            .allMatch(rule -> builder.isDone(rule) && !NamedAddress.awaitsIp(rule));
    List<String> addresses = before;
    if (switched || before.isEmpty() || !builder.revoked.isEmpty()) {
      addresses =
          ForwardingResources.listening(
              snapshot,
              rule ->
                  switched
                      ? builder.wanted.containsKey(rule.name())
                      : !builder.revoked.contains(rule.name()));
    }
    return new CloudPlan(
        Stream.concat(
                revocations(builder),
                CloudWriteOrder.next(
                    builder.wanted.values(), snapshot.found(), builder.revoked::contains)
                    .stream())
            .toList(),
        CloudStatusBuilder.status(
            builder,
            addresses,
            served,
            waiting.isEmpty() ? annotations : withoutHttps(annotations)),
        unavailable(addresses),
        false,
        builder.deadlines.stream().findFirst());
  }

  private static Map<String, String> withoutHttps(Map<String, String> annotations) {
    Map<String, String> rest = new TreeMap<>(annotations);
    rest.keySet()
        .removeAll(
            Set.of(CloudStatus.HTTPS_PROXY, CloudStatus.HTTPS_RULE, CloudStatus.CERTIFICATES));
    return rest;
  }

  private static CloudPlan groupsOnly(CloudPlanBuilder builder, List<GroupMember> members) {
    List<ObservedObject> groups = builder.snapshot.instanceGroups();
    boolean served =
        !groups.isEmpty()
            && haveSharedSettled(builder.snapshot)
            && members.stream()
                .flatMap(member -> member.spec().backends().stream())
                .flatMap(RequiredPort::nodePort)
                .allMatch(port -> InstanceGroups.haveSettled(groups, port));
    return new CloudPlan(
        List.of(),
        CloudStatusBuilder.status(
            builder,
            List.of(),
            served,
            Map.of(
                CloudStatus.INSTANCE_GROUPS,
                InstanceGroups.annotation(builder.scope.settings(), groups))),
        Optional.of(new PendingReason("NoInstanceGroup", "No instance group exists yet."))
            .filter(waiting -> groups.isEmpty()),
        false,
        Optional.empty());
  }

  /** On a Shared VPC the firewall rule may fail for good, and be made by an administrator. */
  private static boolean haveSharedSettled(CloudSnapshot snapshot) {
    return snapshot.sharedComplete()
        && snapshot.shared().stream()
            .allMatch(each -> each.isApplied() || each.failure().isPresent());
  }

  private static Optional<PendingReason> unavailable(List<String> addresses) {
    return addresses.isEmpty()
        ? Optional.of(
            new PendingReason(
                "NoForwardingRule", "Config Connector has not made a forwarding rule yet."))
        : Optional.empty();
  }
}
