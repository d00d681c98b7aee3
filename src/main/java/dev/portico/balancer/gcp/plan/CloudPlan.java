package dev.portico.balancer.gcp.plan;

import dev.portico.api.CloudStatus;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Waiting;
import dev.portico.routing.Member;
import dev.portico.routing.Router;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What one pass has decided for a load balancer.
 *
 * @param status without conditions
 * @param unavailable why it takes no traffic, if so
 * @param awaitsRoutes whether it waits for a missing table, whose fate no event may announce
 */
public record CloudPlan(
    List<Step> steps,
    LoadBalancerStatus status,
    Optional<Waiting> unavailable,
    boolean awaitsRoutes) {

  public static CloudPlan of(CloudSnapshot snapshot) {
    Sheet sheet = new Sheet(snapshot);
    String name = sheet.site.owner();
    List<Tenant> holders =
        snapshot.tables().stream()
            .map(table -> new Tenant(table, Member.of(table, name, false)))
            .filter(tenant -> !tenant.routing().held().isEmpty())
            .toList();
    List<Tenant> tenants =
        holders.stream().filter(each -> !Moves.takesItsAddressAlong(sheet, each, holders)).toList();
    if (sheet.site.settings().scheme() == GcpSettings.Scheme.MULTI_CLUSTER) {
      return groupsOnly(sheet, tenants);
    }
    if (lacksRoutes(sheet, holders)) {
      return unchanged(sheet, true);
    }
    if (tenants.isEmpty()) {
      // DNS may point at the address, so that stays for as long as the load balancer does.
      snapshot.all(CloudKind.ADDRESS).forEach(address -> sheet.want(address.kept()));
      return finish(sheet, Map.of());
    }
    if (tenants.stream().noneMatch(tenant -> tenant.table().isMeantFor(name))) {
      return unchanged(sheet, false);
    }
    Roster roster = Roster.of(sheet, tenants);
    if (roster.admitted().isEmpty()) {
      return unchanged(sheet, false);
    }
    Router router =
        Router.merge(
            roster.admitted().stream().map(Tenant::routing).toList(),
            snapshot.loadBalancer().getSpec().shareHosts());
    UrlMaps maps = new UrlMaps(sheet, router, new BackendServices(sheet, roster.admitted()));
    Wanted routes = sheet.want(maps.routes(roster.note()));
    CloudCertificates certificates = new CloudCertificates(sheet, router, roster.admitted());
    return finish(
        sheet,
        new CloudFront(sheet, roster.founder().orElseThrow(), routes, maps, certificates)
            .annotations);
  }

  /** Nothing can be written, for this reason. */
  public static CloudPlan blocked(CloudSnapshot snapshot, Problem problem) {
    Sheet sheet = new Sheet(snapshot);
    sheet.report(Sheet.EVERYONE, problem);
    return unchanged(sheet, true);
  }

  /** Whether a table that was being served is missing by accident, or is just being made again. */
  private static boolean lacksRoutes(Sheet sheet, List<Tenant> tenants) {
    Set<ObjectKey> missing = new HashSet<>(Roster.recorded(sheet).keySet());
    tenants.forEach(tenant -> missing.remove(tenant.key()));
    if (missing.isEmpty() && !tenants.isEmpty()) {
      return false;
    }
    return sheet.snapshot.tables().stream()
            .anyMatch(
                table ->
                    table.getStatus() == null
                        && (tenants.isEmpty() || missing.contains(ObjectKey.of(table))))
        || sheet.snapshot.routesMayBeMissing().getAsBoolean();
  }

  private static CloudPlan unchanged(Sheet sheet, boolean awaitsRoutes) {
    LoadBalancerStatus before = sheet.snapshot.loadBalancer().statusOrEmpty();
    List<String> addresses =
        before.addresses().isEmpty()
            ? CloudFront.listening(sheet.snapshot, rule -> true)
            : before.addresses();
    return new CloudPlan(
        List.of(),
        Reporting.status(sheet, addresses, false, Map.of()),
        unavailable(addresses),
        awaitsRoutes);
  }

  private static CloudPlan finish(Sheet sheet, Map<String, String> annotations) {
    CloudSnapshot snapshot = sheet.snapshot;
    List<Wanted> common =
        sheet.wanted.values().stream()
            .filter(each -> !sheet.personal.contains(each.name()))
            .toList();
    // What waits for one table's certificate does not keep the others from being served.
    Set<String> waiting =
        common.stream()
            .filter(each -> each.deferred() && each.kind() == CloudKind.HTTPS_PROXY)
            .map(Wanted::name)
            .collect(Collectors.toSet());
    List<Wanted> due =
        common.stream()
            .filter(
                each ->
                    !waiting.contains(each.name())
                        && Collections.disjoint(each.references(), waiting))
            .toList();
    boolean served =
        due.stream().allMatch(sheet::isDone)
            && !sheet.unserved.contains(Sheet.EVERYONE)
            && haveSharedSettled(snapshot);

    List<String> before = snapshot.loadBalancer().statusOrEmpty().addresses();
    boolean switched =
        due.stream()
            .filter(each -> each.kind() == CloudKind.FORWARDING_RULE)
            .allMatch(sheet::isDone);
    List<String> addresses = before;
    if (switched || before.isEmpty()) {
      addresses =
          CloudFront.listening(
              snapshot, rule -> !switched || sheet.wanted.containsKey(rule.name()));
    }
    return new CloudPlan(
        Ordering.next(sheet.wanted.values(), snapshot.found(), name -> false),
        Reporting.status(
            sheet, addresses, served, waiting.isEmpty() ? annotations : withoutHttps(annotations)),
        unavailable(addresses),
        false);
  }

  private static Map<String, String> withoutHttps(Map<String, String> annotations) {
    Map<String, String> rest = new TreeMap<>(annotations);
    rest.keySet()
        .removeAll(
            Set.of(CloudStatus.HTTPS_PROXY, CloudStatus.HTTPS_RULE, CloudStatus.CERTIFICATES));
    return rest;
  }

  private static CloudPlan groupsOnly(Sheet sheet, List<Tenant> tenants) {
    List<Found> groups = sheet.snapshot.instanceGroups();
    boolean served =
        !groups.isEmpty()
            && haveSharedSettled(sheet.snapshot)
            && tenants.stream()
                .flatMap(tenant -> tenant.spec().backends().stream())
                .flatMap(Need::nodePort)
                .allMatch(port -> InstanceGroups.haveSettled(groups, port));
    return new CloudPlan(
        List.of(),
        Reporting.status(
            sheet,
            List.of(),
            served,
            Map.of(
                CloudStatus.INSTANCE_GROUPS,
                InstanceGroups.annotation(sheet.site.settings(), groups))),
        Optional.of(new Waiting("NoInstanceGroup", "No instance group exists yet."))
            .filter(waiting -> groups.isEmpty()),
        false);
  }

  /** On a Shared VPC the firewall rule may fail for good, and be made by an administrator. */
  private static boolean haveSharedSettled(CloudSnapshot snapshot) {
    return snapshot.sharedComplete()
        && snapshot.shared().stream()
            .allMatch(each -> each.isApplied() || each.failure().isPresent());
  }

  private static Optional<Waiting> unavailable(List<String> addresses) {
    return addresses.isEmpty()
        ? Optional.of(
            new Waiting("NoForwardingRule", "Config Connector has not made a forwarding rule yet."))
        : Optional.empty();
  }
}
