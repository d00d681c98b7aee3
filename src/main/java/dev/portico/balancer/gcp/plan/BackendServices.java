package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Backend;
import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.Field;
import dev.portico.api.HealthCheck;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.gke.OauthCredentials;
import dev.portico.routing.DnsNames;
import dev.portico.routing.Route;
import dev.portico.routing.Target;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A backend service and a health check for each Service port that a route leads to. */
final class BackendServices {
  private static final int MAX_GROUPS = 50;
  private static final HealthCheck NOTHING_TO_CHECK =
      new HealthCheck(
          HealthCheck.Source.DEFAULT,
          new HealthCheck.Request(HealthCheck.Type.TCP, 80, null, null, null),
          300,
          5,
          1,
          2,
          null,
          null);

  private final Sheet sheet;
  private final Site site;
  private final Map<ObjectKey, Tenant> tenants = new HashMap<>();
  private final Map<List<Object>, Destination> decided = new HashMap<>();
  private final Set<String> inUse;
  private final Wanted empty;
  private boolean anyPending;

  /** A Service port, as one table or the class asks for it. */
  private record Use(
      ObjectKey table,
      Field field,
      ObjectKey service,
      Backend backend,
      Optional<Duration> timeout) {
    // Two tables may give one port different timeouts.
    String role() {
      return service + ":" + backend.port() + timeout.map(given -> " for " + table).orElse("");
    }

    String name(Site site, CloudKind kind, String variant) {
      return site.name(kind, service + "-" + backend.port(), role(), variant);
    }
  }

  BackendServices(Sheet sheet, List<Tenant> admitted) {
    this.sheet = sheet;
    this.site = sheet.site;
    admitted.forEach(tenant -> tenants.put(tenant.key(), tenant));
    inUse =
        sheet
            .snapshot
            .find(UrlMaps.name(site))
            .map(map -> Specs.references(map.spec()))
            .orElse(Set.of());
    Wanted check =
        sheet.want(
            Wanted.of(
                CloudKind.HEALTH_CHECK,
                site.name(CloudKind.HEALTH_CHECK, "empty", "empty", ""),
                BackendSpecs.check(site, NOTHING_TO_CHECK, null)));
    empty =
        sheet.want(
            Wanted.of(
                CloudKind.BACKEND_SERVICE,
                site.name(CloudKind.BACKEND_SERVICE, "empty", "empty", ""),
                BackendSpecs.bare(site, check.name())));
  }

  String empty() {
    return empty.name();
  }

  /** Whether Config Connector is still working on one of those asked for so far. */
  boolean isAnyPending() {
    return anyPending;
  }

  Destination of(Route route) {
    // A cloud URL map cannot tell clients apart.
    if (!(route.target() instanceof Target.Endpoints target)
        || !route.policy().sourceRanges().isEmpty()) {
      return new Destination.Closed();
    }
    return decided.computeIfAbsent(List.of(route.table(), target), key -> of(route, target));
  }

  /** Where the requests go that nothing matches. */
  Destination ofDefault() {
    LoadBalancer loadBalancer = sheet.snapshot.loadBalancer();
    LoadBalancerSpec.DefaultBackend fallback = loadBalancer.getSpec().defaultBackend();
    if (fallback == null || fallback.backend() == null || fallback.settings() == null) {
      return new Destination.Closed();
    }
    ObjectKey service = new ObjectKey(fallback.namespace(), fallback.backend().service());
    return plan(
        new Use(
            Sheet.EVERYONE,
            Field.of(loadBalancer, "spec.defaultBackend"),
            service,
            fallback.backend(),
            Optional.empty()),
        fallback.settings());
  }

  private Destination of(Route route, Target.Endpoints target) {
    Tenant tenant = requireNonNull(tenants.get(route.table()));
    if (!tenant.table().isMeantFor(site.owner())) {
      // Its settings are already those for the load balancer that it moves to.
      return new Destination.Broken();
    }
    Backend backend =
        tenant.spec().routes().stream()
            .flatMap(rule -> Stream.ofNullable(rule.backend()))
            .filter(
                each ->
                    Target.of(tenant.key().namespace(), each, tenant.spec().settingsOf(each), false)
                        .equals(target))
            .findFirst()
            .orElseThrow();
    Use use =
        new Use(
            tenant.key(),
            tenant.field("spec"),
            target.service(),
            backend,
            route.policy().responseTimeout());
    return tenant
        .spec()
        .settingsOf(backend)
        .map(settings -> plan(use, settings))
        .orElseGet(Destination.Closed::new);
  }

  private Destination plan(Use use, BackendSettings settings) {
    CloudBackend cloud = settings.cloud();
    HealthCheck health = settings.healthCheck();
    if (cloud == null || health == null || !isEnforceable(cloud)) {
      return new Destination.Closed();
    }
    List<String> groups = groups(cloud);
    Destination broken =
        cloud.controlsAccess() ? new Destination.Closed() : new Destination.Broken();
    if (groups.size() > MAX_GROUPS) {
      sheet.report(
          use.table(),
          Reason.LIMIT_EXCEEDED.at(
              use.field(),
              "Service " + use.service() + " has more than the cloud's " + MAX_GROUPS + " groups",
              "Spread it over fewer zones and subnets"));
      return broken;
    }
    String loadBalancerClass = sheet.snapshot.loadBalancer().getSpec().loadBalancerClass();
    Wanted check =
        sheet.want(
            Wanted.of(
                    CloudKind.HEALTH_CHECK,
                    use.name(
                        site,
                        CloudKind.HEALTH_CHECK,
                        BackendSpecs.checkVariant(health, cloud.nodePort())),
                    BackendSpecs.check(site, health, cloud.nodePort()))
                .noting(Notes.NEEDS, Need.note(site.settings(), loadBalancerClass, settings)));
    Integer nodePort = cloud.nodePort();
    // While group objects are being made again, a backend service must not lose their zones.
    boolean groupsPending = nodePort != null && !haveGroups(nodePort);
    if (nodePort != null && !groupsPending && groups.isEmpty() && sheet.isDone(check)) {
      sheet.report(
          use.table(),
          Reason.NO_ELIGIBLE_NODE.at(
              use.field(),
              "no instance group can take the requests for Service " + use.service(),
              "Add a node whose spec.providerID begins with gce:// and that is not excluded from"
                  + " load balancers"));
    }
    ObjectNode spec =
        BackendSpecs.service(
            site, check.name(), use.backend(), settings.traffic(), cloud, groups, use.timeout());
    Optional.ofNullable(cloud.iap())
        .ifPresent(
            iap -> spec.set("iap", BackendSpecs.iap(iap.clientId(), oauthClient(use, iap).name())));
    Wanted service =
        sheet.want(
            Wanted.of(
                    CloudKind.BACKEND_SERVICE,
                    use.name(site, CloudKind.BACKEND_SERVICE, BackendSpecs.serviceVariant(cloud)),
                    spec)
                .noting(Notes.SERVES, use.service().namespace())
                .deferredIf(groupsPending));
    return destination(service, sheet.follow(use.table(), check, service), groups, broken);
  }

  /** Config Connector reads Secrets only beside its objects, and does not watch them. */
  private Wanted oauthClient(Use use, CloudBackend.Iap iap) {
    ObjectKey source = use.service().sibling(iap.secretName());
    String name =
        site.name(CloudKind.SECRET, source.toString(), "OAuth client " + source, iap.copyName());
    ObjectNode data = Specs.object();
    sheet
        .snapshot
        .cluster()
        .secret(source)
        .flatMap(OauthCredentials::in)
        .filter(client -> client.copyName().equals(iap.copyName()))
        .ifPresent(client -> client.copyData().forEach(data::put));
    // If the Secret has changed since, so will the table.
    Wanted copy =
        sheet.want(
            Wanted.of(CloudKind.SECRET, name, data)
                .deferredIf(data.isEmpty() && sheet.snapshot.find(name).isEmpty()));
    sheet.follow(use.table(), copy);
    return copy;
  }

  private Destination destination(
      Wanted service, Sheet.Stage stage, List<String> groups, Destination broken) {
    if (inUse.contains(service.name())) {
      return new Destination.Ready(service.name());
    }
    anyPending |= stage == Sheet.Stage.PENDING;
    return switch (stage) {
      case DONE -> groups.isEmpty() ? broken : new Destination.Ready(service.name());
      case PENDING -> new Destination.Pending();
      case FAILED -> broken;
    };
  }

  private boolean haveGroups(int nodePort) {
    return sheet.snapshot.sharedComplete()
        && InstanceGroups.haveSettled(
            sheet.snapshot.shared().stream()
                .filter(each -> each.kind() == CloudKind.INSTANCE_GROUP)
                .toList(),
            nodePort);
  }

  private List<String> groups(CloudBackend cloud) {
    return cloud.nodePort() == null
        ? cloud.networkEndpointGroups()
        : sheet.snapshot.instanceGroups().stream()
            .map(group -> InstanceGroups.link(site.settings(), group))
            .toList();
  }

  private boolean isEnforceable(CloudBackend cloud) {
    String policy = cloud.securityPolicy();
    return policy == null || (DnsNames.isCloudName(policy) && !site.isRegional());
  }
}
