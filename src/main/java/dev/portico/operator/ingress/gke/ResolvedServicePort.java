package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.CdnSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.CloudBackend.Iap;
import dev.portico.api.CloudBackend.Logging;
import dev.portico.api.GcpSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.BackendConfigSpec;
import dev.portico.api.gke.BackendConfigSpec.LogConfig;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.BackendResolver.Resolution;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A Service port with all that GKE's annotations, its BackendConfig and its pods add.
 *
 * @param resolution without a backend if the port is closed
 */
public record ResolvedServicePort(
    Resolution resolution, Optional<BackendSettings> settings, List<Problem> problems) {

  /**
   * Reads every setting that applies to the backend.
   *
   * @param routed the ports of this Service that are routed to, by name or number
   * @param previous the settings in force
   */
  public static ResolvedServicePort of(
      String namespace,
      ServiceBackend backend,
      List<IntOrString> routed,
      Optional<BackendSettings> previous,
      LoadBalancerClassSpec classSpec,
      ClusterView cluster) {
    ProblemCollector collector = new ProblemCollector(classSpec);
    // The cache may have lost the Service since the backend was resolved.
    ObjectKey key = new ObjectKey(namespace, backend.service());
    Optional<Service> found = cluster.service(key);
    if (found.isEmpty()) {
      Problem gone =
          Reason.SERVICE_NOT_FOUND.at(
              new ObjectField("Service", key, ""),
              "it was deleted, so its requests get 503",
              "Create it");
      return new ResolvedServicePort(Resolution.failed(gone), Optional.empty(), List.of(gone));
    }
    Service service = found.get();
    GkeServiceAnnotations annotations = new GkeServiceAnnotations(service, backend, collector);
    annotations.reportIgnored();
    ServiceBackend withProtocol =
        new ServiceBackend(
            backend.service(),
            backend.port(),
            backend.portName(),
            annotations.protocol(),
            backend.externalName());
    Optional<BackendConfig> config = annotations.backendConfig(cluster);
    Reader reader =
        new Reader(
            service,
            withProtocol,
            config.map(BackendConfig::specOrEmpty).orElse(BackendConfigSpec.EMPTY),
            config
                .map(each -> ObjectField.of(each, "spec"))
                .orElse(ObjectField.of(service, "spec")),
            cluster,
            collector);
    Optional<BackendSettings> settings =
        classSpec.gcp() == null
            ? reader.forHaproxy()
            : reader.forCloud(classSpec.gcp(), routed, previous);
    Optional<Problem> closedBy = collector.closedBy();
    return new ResolvedServicePort(
        closedBy
            .map(Resolution::failed)
            .orElse(new Resolution(Optional.of(withProtocol), Optional.empty())),
        closedBy.isPresent() ? Optional.empty() : settings,
        collector.problems());
  }

  private record Reader(
      Service service,
      ServiceBackend backend,
      BackendConfigSpec config,
      ObjectField spec,
      ClusterView cluster,
      ProblemCollector collector) {

    Optional<BackendSettings> forHaproxy() {
      // HAProxy always sends to pods, so the annotation is only checked.
      new CloudEndpoints(service, collector).request();
      // Called only to report problems, since HAProxy has none of these features.
      features(null, CloudEndpoints.Groups.NONE, List.of());
      Traffic traffic = traffic();
      HealthCheck check = config.healthCheck() == null ? null : check(ReadinessProbes.Choice.NONE);
      return traffic.equals(Traffic.DEFAULT) && check == null
          ? Optional.empty()
          : Optional.of(
              new BackendSettings(backend.service(), backend.port(), traffic, check, null));
    }

    Optional<BackendSettings> forCloud(
        GcpSettings gcp, List<IntOrString> routed, Optional<BackendSettings> previous) {
      List<ServicePort> ports = BackendResolver.tcpPorts(service);
      Optional<ServicePort> port =
          ports.stream().filter(each -> each.getPort() == backend.port()).findFirst();
      if (backend.externalName() != null || port.isEmpty()) {
        collector.close(
            Reason.UNSUPPORTED_BACKEND.at(
                ObjectField.of(service, "spec.type"),
                "a cloud load balancer cannot reach an ExternalName, so its requests get 503",
                "Use a Service with pods"));
        return Optional.empty();
      }
      ReadinessProbes probes =
          new ReadinessProbes(service, port.get(), backend.protocol(), cluster);
      CloudEndpoints endpoints = new CloudEndpoints(service, collector);
      Optional<CloudBackend> inForce = previous.map(BackendSettings::cloud);
      if (collector.kind() == LoadBalancerKind.MULTI_CLUSTER
          || (gcp.usesInstanceGroups() && !endpoints.needsEndpointGroups(port.get()))) {
        collector.useInstanceGroups();
      }
      CloudBackend cloud =
          collector.usesInstanceGroups()
              ? features(
                  endpoints.nodePort(port.get()).orElse(null),
                  CloudEndpoints.Groups.NONE,
                  List.of())
              : features(
                  null,
                  endpoints.endpointGroups(
                      backend.port(),
                      numbers(ports, routed),
                      inForce.map(CloudBackend::networkEndpointGroups).orElse(List.of()),
                      gcp.project(),
                      cluster),
                  probes.targetPorts(inForce.map(CloudBackend::targetPorts).orElse(List.of())));
      if (collector.kind() == LoadBalancerKind.MULTI_CLUSTER
          && !config.equals(BackendConfigSpec.EMPTY)) {
        collector.unsupported(spec, "Set it on the backend service that uses the instance groups");
      }
      return Optional.of(
          new BackendSettings(
              backend.service(),
              backend.port(),
              traffic(),
              check(probes.choose(previous.map(BackendSettings::healthCheck))),
              cloud));
    }

    private Traffic traffic() {
      collector.unknown(spec, config.unknown());
      return new TrafficSettings(collector).of(config, spec);
    }

    private HealthCheck check(ReadinessProbes.Choice choice) {
      HealthCheck base =
          HealthCheckBuilder.from(choice, backend.protocol(), collector.usesInstanceGroups());
      return config.healthCheck() == null
          ? base
          : HealthCheckBuilder.overridden(
              base, config.healthCheck(), spec.child("healthCheck"), collector);
    }

    private CloudBackend features(
        @Nullable Integer nodePort, CloudEndpoints.Groups groups, List<Integer> targetPorts) {
      Optional<Iap> iap = GkeAccessControl.iap(config, spec, cluster, collector);
      Optional<CdnSettings> cdn = CdnTranslator.of(config.cdn(), spec.child("cdn"), collector);
      if (iap.isPresent() && cdn.isPresent()) {
        collector.invalid(
            spec.child("cdn"),
            "it cannot be used with IAP, so nothing is cached",
            "Turn one of the two off");
      }
      return new CloudBackend(
          nodePort,
          groups.links(),
          groups.companion(),
          targetPorts,
          iap.isPresent() ? null : cdn.orElse(null),
          iap.orElse(null),
          GkeAccessControl.securityPolicy(config, spec, collector).orElse(null),
          Optional.ofNullable(config.logging()).map(this::logging).orElse(null));
    }

    private Logging logging(LogConfig given) {
      double rate = requireNonNullElse(given.sampleRate(), 1.0);
      if (collector.kind() == LoadBalancerKind.HAPROXY) {
        collector.unsupported(
            spec.child("logging"), "Use spec.haproxy.accessLog of the LoadBalancerClass");
      } else if (rate < 0 || rate > 1) {
        collector.invalid(
            spec.child("logging.sampleRate"),
            rate + " is out of range, so the default applies",
            "Use 0 to 1");
        rate = 1;
      }
      return new Logging(given.enable(), given.enable() ? rate : 0);
    }

    private static Set<Integer> numbers(List<ServicePort> ports, List<IntOrString> routed) {
      return ports.stream()
          .filter(port -> routed.stream().anyMatch(each -> BackendResolver.refersTo(each, port)))
          .map(ServicePort::getPort)
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }
}
