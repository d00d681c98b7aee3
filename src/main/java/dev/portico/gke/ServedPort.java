package dev.portico.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Backend;
import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.Cdn;
import dev.portico.api.CloudBackend;
import dev.portico.api.CloudBackend.Iap;
import dev.portico.api.CloudBackend.Logging;
import dev.portico.api.Field;
import dev.portico.api.GcpSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.BackendConfigSpec;
import dev.portico.api.gke.BackendConfigSpec.LogConfig;
import dev.portico.routing.Backends;
import dev.portico.routing.Backends.Resolution;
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
public record ServedPort(
    Resolution resolution, Optional<BackendSettings> settings, List<Problem> problems) {

  /**
   * Reads all that bears on the backend.
   *
   * @param routed the ports of this Service that are routed to, by name or number
   * @param previous the settings in force
   */
  public static ServedPort of(
      String namespace,
      Backend backend,
      List<IntOrString> routed,
      Optional<BackendSettings> previous,
      LoadBalancerClassSpec rules,
      ClusterView cluster) {
    Findings findings = new Findings(rules);
    // The cache may have lost the Service since the backend was resolved.
    Optional<Service> found = cluster.service(new ObjectKey(namespace, backend.service()));
    if (found.isEmpty()) {
      Problem gone =
          Reason.SERVICE_NOT_FOUND.at(
              new Field("Service", new ObjectKey(namespace, backend.service()), ""),
              "it was deleted, so its requests get 503",
              "Create it");
      return new ServedPort(Resolution.failed(gone), Optional.empty(), List.of(gone));
    }
    Service service = found.get();
    ServiceAnnotations annotations = new ServiceAnnotations(service, backend, findings);
    annotations.reportIgnored();
    Backend spoken =
        new Backend(
            backend.service(),
            backend.port(),
            backend.portName(),
            annotations.protocol(),
            backend.externalName());
    Optional<BackendConfig> config = annotations.backendConfig(cluster);
    Reader reader =
        new Reader(
            service,
            spoken,
            config.map(BackendConfig::specOrEmpty).orElse(BackendConfigSpec.EMPTY),
            config.map(each -> Field.of(each, "spec")).orElse(Field.of(service, "spec")),
            cluster,
            findings);
    Optional<BackendSettings> settings =
        rules.gcp() == null ? reader.forHaproxy() : reader.forCloud(rules.gcp(), routed, previous);
    return findings
        .closedBy()
        .map(
            problem ->
                new ServedPort(Resolution.failed(problem), Optional.empty(), findings.problems()))
        .orElseGet(
            () ->
                new ServedPort(
                    new Resolution(Optional.of(spoken), Optional.empty()),
                    settings,
                    findings.problems()));
  }

  private record Reader(
      Service service,
      Backend backend,
      BackendConfigSpec config,
      Field spec,
      ClusterView cluster,
      Findings findings) {

    Optional<BackendSettings> forHaproxy() {
      // HAProxy always sends to pods, so the annotation is only checked.
      new Membership(service, findings).request();
      // For its problems, since HAProxy has none of these features.
      features(null, List.of(), List.of());
      Traffic traffic = traffic();
      HealthCheck check = config.healthCheck() == null ? null : check(Probes.Choice.NONE);
      return traffic.equals(Traffic.DEFAULT) && check == null
          ? Optional.empty()
          : Optional.of(
              new BackendSettings(backend.service(), backend.port(), traffic, check, null));
    }

    Optional<BackendSettings> forCloud(
        GcpSettings gcp, List<IntOrString> routed, Optional<BackendSettings> previous) {
      List<ServicePort> ports = Backends.tcpPorts(service);
      Optional<ServicePort> port =
          ports.stream().filter(each -> each.getPort() == backend.port()).findFirst();
      if (backend.externalName() != null || port.isEmpty()) {
        findings.close(
            Reason.UNSUPPORTED_BACKEND.at(
                Field.of(service, "spec.type"),
                "a cloud load balancer cannot reach an ExternalName, so its requests get 503",
                "Use a Service with pods"));
        return Optional.empty();
      }
      Probes probes = new Probes(service, port.get(), backend.protocol(), cluster);
      Membership membership = new Membership(service, findings);
      CloudBackend cloud =
          gcp.usesInstanceGroups()
              ? features(membership.nodePort(port.get()).orElse(null), List.of(), List.of())
              : features(
                  null,
                  membership.endpointGroups(
                      backend.port(), numbers(ports, routed), gcp.project(), cluster),
                  probes.targetPorts(
                      previous
                          .map(BackendSettings::cloud)
                          .map(CloudBackend::targetPorts)
                          .orElse(List.of())));
      if (findings.platform() == Platform.MULTI_CLUSTER
          && !config.equals(BackendConfigSpec.EMPTY)) {
        findings.unsupported(spec, "Set it on the backend service that uses the instance groups");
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
      findings.unknown(spec, config.unknown());
      return new TrafficSettings(findings).of(config, spec);
    }

    private HealthCheck check(Probes.Choice choice) {
      HealthCheck base =
          HealthChecks.from(choice, backend.protocol(), findings.usesInstanceGroups());
      return config.healthCheck() == null
          ? base
          : HealthChecks.overridden(
              base, config.healthCheck(), spec.child("healthCheck"), findings);
    }

    private CloudBackend features(
        @Nullable Integer nodePort, List<String> groups, List<Integer> targetPorts) {
      Optional<Iap> iap = AccessControl.iap(config, spec, cluster, findings);
      Optional<Cdn> cdn = CdnSettings.of(config.cdn(), spec.child("cdn"), findings);
      if (iap.isPresent() && cdn.isPresent()) {
        findings.invalid(
            spec.child("cdn"),
            "it cannot be used with IAP, so nothing is cached",
            "Turn one of the two off");
      }
      return new CloudBackend(
          nodePort,
          groups,
          targetPorts,
          iap.isPresent() ? null : cdn.orElse(null),
          iap.orElse(null),
          AccessControl.securityPolicy(config, spec, findings).orElse(null),
          Optional.ofNullable(config.logging()).map(this::logging).orElse(null));
    }

    private Logging logging(LogConfig given) {
      double rate = requireNonNullElse(given.sampleRate(), 1.0);
      if (findings.platform() == Platform.HAPROXY) {
        findings.unsupported(
            spec.child("logging"), "Use spec.haproxy.accessLog of the LoadBalancerClass");
      } else if (rate < 0 || rate > 1) {
        findings.invalid(
            spec.child("logging.sampleRate"),
            rate + " is out of range, so the default applies",
            "Use 0 to 1");
        rate = 1;
      }
      return new Logging(given.enable(), given.enable() ? rate : 0);
    }

    private static Set<Integer> numbers(List<ServicePort> ports, List<IntOrString> routed) {
      return ports.stream()
          .filter(port -> routed.stream().anyMatch(each -> Backends.refersTo(each, port)))
          .map(ServicePort::getPort)
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }
}
