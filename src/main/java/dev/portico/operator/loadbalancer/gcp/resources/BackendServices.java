package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.HealthCheck;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.net.DnsNames;
import dev.portico.operator.ingress.gke.OauthCredentials;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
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

  private final CloudPlanBuilder builder;
  private final CloudScope scope;
  private final BackendSwitches switches;
  private final Map<ObjectKey, GroupMember> members = new HashMap<>();
  private final List<GroupMember> admitted;
  private final Map<List<Object>, RouteDestination> decided = new HashMap<>();
  private final Set<String> inUse;
  private final DesiredObject empty;
  private boolean anyPending;

  /**
   * A Service port, as one table or the class asks for it.
   *
   * @param distinction empty unless it needs a backend service that other tables do not share
   */
  private record Use(
      ObjectKey table,
      ObjectField field,
      ObjectKey service,
      ServiceBackend backend,
      Optional<Duration> timeout,
      String distinction) {
    String role() {
      return service + ":" + backend.port() + distinction;
    }

    String name(CloudScope scope, CloudKind kind, String variant) {
      return scope.name(kind, service + "-" + backend.port(), role(), variant);
    }
  }

  BackendServices(CloudPlanBuilder builder, List<GroupMember> admitted, BackendSwitches switches) {
    this.switches = switches;
    this.builder = builder;
    this.scope = builder.scope;
    this.admitted = admitted;
    admitted.forEach(member -> members.put(member.key(), member));
    inUse = builder.urlMapReferences();
    DesiredObject check =
        builder.want(
            DesiredObject.of(
                CloudKind.HEALTH_CHECK,
                scope.name(CloudKind.HEALTH_CHECK, "empty", "empty", ""),
                BackendSpecs.check(scope, NOTHING_TO_CHECK, null)));
    empty =
        builder.want(
            DesiredObject.of(
                CloudKind.BACKEND_SERVICE,
                scope.name(CloudKind.BACKEND_SERVICE, "empty", "empty", ""),
                BackendSpecs.bare(scope, check.name())));
  }

  String empty() {
    return empty.name();
  }

  /** Whether Config Connector is still working on a backend service that was planned so far. */
  boolean isAnyPending() {
    return anyPending;
  }

  GroupMember member(Route route) {
    return requireNonNull(members.get(route.table()));
  }

  /** Lower for a table that joined earlier. */
  int seniority(Route route) {
    return admitted.stream().map(GroupMember::key).toList().indexOf(route.table());
  }

  RouteDestination of(Route route, RouteTarget backend) {
    if (!(backend instanceof RouteTarget.Endpoints target)) {
      return new RouteDestination.Closed();
    }
    return decided.computeIfAbsent(
        List.of(route.table(), target, route.filters().responseTimeout()),
        key -> decide(route, target));
  }

  /** Where the requests go that nothing matches. */
  RouteDestination ofDefault() {
    LoadBalancer loadBalancer = builder.snapshot.loadBalancer();
    LoadBalancerSpec.DefaultBackend fallback = loadBalancer.getSpec().defaultBackend();
    if (fallback == null || fallback.backend() == null || fallback.settings() == null) {
      return new RouteDestination.Closed();
    }
    ObjectKey service = new ObjectKey(fallback.namespace(), fallback.backend().service());
    return plan(
        new Use(
            CloudPlanBuilder.LOAD_BALANCER,
            ObjectField.of(loadBalancer, "spec.defaultBackend"),
            service,
            fallback.backend(),
            Optional.empty(),
            ""),
        fallback.settings());
  }

  private RouteDestination decide(Route route, RouteTarget.Endpoints target) {
    GroupMember member = member(route);
    if (!member.table().isMeantFor(scope.owner())) {
      // Its settings are already those for the load balancer that it moves to.
      return new RouteDestination.Broken();
    }
    ServiceBackend backend =
        member
            .spec()
            .services()
            .filter(
                each ->
                    RouteTarget.of(
                            member.key().namespace(), each, member.spec().settingsOf(each), false)
                        .equals(target))
            .findFirst()
            .orElseThrow();
    Use use =
        new Use(
            member.key(),
            member.field("spec"),
            target.service(),
            backend,
            route.filters().responseTimeout(),
            distinction(member, route, backend));
    return member
        .spec()
        .settingsOf(backend)
        .map(settings -> plan(use, settings))
        .orElseGet(RouteDestination.Closed::new);
  }

  /** Two tables may give one port different timeouts or affinities, and two rules timeouts. */
  private String distinction(GroupMember member, Route route, ServiceBackend backend) {
    Optional<Duration> timeout = route.filters().responseTimeout();
    if (timeout.isPresent()) {
      boolean ofTable = timeout.equals(member.filters().responseTimeout());
      return " for " + member.key() + (ofTable ? "" : " " + timeout.get());
    }
    Optional<BackendSettings.Affinity> affinity = affinity(member.spec().settingsOf(backend));
    LoadBalancerSpec.DefaultBackend fallback =
        builder.snapshot.loadBalancer().getSpec().defaultBackend();
    String namespace = member.key().namespace();
    Stream<BackendSettings> others =
        Stream.concat(
            admitted.stream()
                .filter(other -> other.key().namespace().equals(namespace))
                .filter(other -> other.table().isMeantFor(scope.owner()))
                .flatMap(other -> other.spec().settingsOf(backend).stream()),
            Stream.ofNullable(fallback)
                .filter(each -> each.namespace().equals(namespace))
                .flatMap(each -> Stream.ofNullable(each.settings()))
                .filter(settings -> settings.describes(backend)));
    return affinity.isPresent()
            && others.anyMatch(other -> !affinity(Optional.of(other)).equals(affinity))
        ? " for " + member.key()
        : "";
  }

  private static Optional<BackendSettings.Affinity> affinity(Optional<BackendSettings> settings) {
    return settings.map(each -> each.traffic().affinity());
  }

  private RouteDestination plan(Use use, BackendSettings settings) {
    CloudBackend cloud = settings.cloud();
    HealthCheck health = settings.healthCheck();
    if (cloud == null || health == null || !isEnforceable(cloud)) {
      return new RouteDestination.Closed();
    }
    String name = use.name(scope, CloudKind.BACKEND_SERVICE, BackendSpecs.serviceVariant(cloud));
    List<String> groups = groups(name, use, cloud);
    RouteDestination broken =
        cloud.controlsAccess() ? new RouteDestination.Closed() : new RouteDestination.Broken();
    if (groups.size() > MAX_GROUPS) {
      builder.report(
          use.table(),
          Reason.LIMIT_EXCEEDED.at(
              use.field(),
              "Service " + use.service() + " has more than the cloud's " + MAX_GROUPS + " groups",
              "Spread it over fewer zones and subnets"));
      return broken;
    }
    String loadBalancerClass = builder.snapshot.loadBalancer().getSpec().loadBalancerClass();
    DesiredObject check =
        builder.want(
            DesiredObject.of(
                    CloudKind.HEALTH_CHECK,
                    use.name(
                        scope,
                        CloudKind.HEALTH_CHECK,
                        BackendSpecs.checkVariant(health, cloud.nodePort())),
                    BackendSpecs.check(scope, health, cloud.nodePort()))
                .withAnnotation(
                    StateAnnotations.NEEDS,
                    RequiredPort.annotation(scope.settings(), loadBalancerClass, settings)));
    Integer nodePort = cloud.nodePort();
    // While group objects are being made again, a backend service must not lose their zones.
    boolean groupsPending = nodePort != null && !haveGroups(nodePort);
    if (nodePort != null && !groupsPending && groups.isEmpty() && builder.isDone(check)) {
      builder.report(
          use.table(),
          Reason.NO_ELIGIBLE_NODE.at(
              use.field(),
              "no instance group can take the requests for Service " + use.service(),
              "Add a node whose spec.providerID begins with gce:// and that is not excluded from"
                  + " load balancers"));
    }
    Optional<ObservedObject> existing = builder.snapshot.find(name);
    if (groups.isEmpty() && !groupsPending && existing.isEmpty()) {
      // It would serve nothing, and its groups may never come, so no other route waits for it.
      builder.track(use.table(), check);
      return broken;
    }
    ObjectNode spec =
        BackendSpecs.service(
            scope, check.name(), use.backend(), settings.traffic(), cloud, groups, use.timeout());
    existing.ifPresent(found -> BackendSpecs.shortenDraining(scope, spec, found.spec()));
    Optional.ofNullable(cloud.iap())
        .ifPresent(
            iap -> spec.set("iap", BackendSpecs.iap(iap.clientId(), oauthClient(use, iap).name())));
    DesiredObject service =
        builder.want(
            DesiredObject.of(CloudKind.BACKEND_SERVICE, name, spec)
                .withAnnotation(StateAnnotations.SERVES, use.service().namespace())
                .withAnnotation(StateAnnotations.SERVICE, use.service().name())
                .deferredIf(groupsPending));
    return destination(service, builder.track(use.table(), check, service), groups, broken);
  }

  /** Config Connector reads Secrets only beside its objects, and does not watch them. */
  private DesiredObject oauthClient(Use use, CloudBackend.Iap iap) {
    ObjectKey source = use.service().sibling(iap.secretName());
    String name =
        scope.name(CloudKind.SECRET, source.toString(), "OAuth client " + source, iap.copyName());
    ObjectNode data = JsonSpecs.object();
    builder
        .snapshot
        .cluster()
        .secret(source)
        .flatMap(OauthCredentials::in)
        .filter(client -> client.copyName().equals(iap.copyName()))
        .ifPresent(client -> client.copyData().forEach(data::put));
    // If the Secret has changed since, so will the table.
    DesiredObject copy =
        builder.want(
            DesiredObject.of(CloudKind.SECRET, name, data)
                .deferredIf(data.isEmpty() && builder.snapshot.find(name).isEmpty()));
    builder.track(use.table(), copy);
    return copy;
  }

  private RouteDestination destination(
      DesiredObject service,
      CloudPlanBuilder.Stage stage,
      List<String> groups,
      RouteDestination broken) {
    if (inUse.contains(service.name())) {
      return new RouteDestination.Ready(service.name());
    }
    anyPending |= stage == CloudPlanBuilder.Stage.PENDING;
    return switch (stage) {
      case DONE -> groups.isEmpty() ? broken : new RouteDestination.Ready(service.name());
      case PENDING -> new RouteDestination.Pending();
      case FAILED -> broken;
    };
  }

  private boolean haveGroups(int nodePort) {
    return builder.snapshot.sharedComplete()
        && InstanceGroups.haveSettled(
            builder.snapshot.shared().stream()
                .filter(each -> each.kind() == CloudKind.INSTANCE_GROUP)
                .toList(),
            nodePort);
  }

  private List<String> groups(String backendService, Use use, CloudBackend cloud) {
    if (cloud.nodePort() != null) {
      return builder.snapshot.instanceGroups().stream()
          .map(group -> InstanceGroups.link(scope.settings(), group))
          .toList();
    }
    // While a companion's groups are on their way, the ones before them go on serving.
    return cloud.networkEndpointGroups().isEmpty() && cloud.companionService() == null
        ? List.of()
        : switches.withOutgoing(
            backendService, use.service(), use.backend().port(), cloud.networkEndpointGroups());
  }

  private boolean isEnforceable(CloudBackend cloud) {
    String policy = cloud.securityPolicy();
    return policy == null || (DnsNames.isCloudName(policy) && !scope.isRegional());
  }
}
