package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectKey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a route sends requests. */
public sealed interface RouteTarget {
  RouteTarget UNAVAILABLE = new Unavailable();

  BackendProfile profile();

  /** The same endpoints, treated otherwise. */
  static RouteTarget withProfile(RouteTarget target, BackendProfile other) {
    if (target instanceof Endpoints endpoints) {
      return new Endpoints(endpoints.service(), endpoints.portName(), endpoints.protocol(), other);
    }
    return target instanceof External external
        ? new External(external.dnsName(), external.port(), external.protocol(), other)
        : target;
  }

  /** It inherits the main backend's protocol, and how that is verified. */
  static RouteTarget asCanary(RouteTarget canary, RouteTarget main) {
    BackendProfile profile = canary.profile().asCanaryOf(main.profile());
    if (canary instanceof Endpoints own) {
      return new Endpoints(
          own.service(), own.portName(), protocolOf(main).orElse(own.protocol()), profile);
    }
    return canary instanceof External own
        ? new External(own.dnsName(), own.port(), protocolOf(main).orElse(own.protocol()), profile)
        : canary;
  }

  static Optional<Protocol> protocolOf(RouteTarget target) {
    if (target instanceof Endpoints endpoints) {
      return Optional.of(endpoints.protocol());
    }
    return target instanceof External external
        ? Optional.of(external.protocol())
        : Optional.empty();
  }

  /** For logs, where the name of a pooled backend would say nothing. */
  static String label(RouteTarget target) {
    if (target instanceof Endpoints endpoints) {
      return endpoints.service().toString();
    }
    return target instanceof External external ? external.dnsName() : "-";
  }

  /** The endpoints of a Service's port. The port's name may be empty. */
  record Endpoints(ObjectKey service, String portName, Protocol protocol, BackendProfile profile)
      implements RouteTarget {
    public Endpoints(ObjectKey service, String portName, Protocol protocol) {
      this(service, portName, protocol, BackendProfile.NONE);
    }

    public Endpoints {
      if (!isValid(service, portName)) {
        throw new IllegalArgumentException("Not a Service port: " + service + ":" + portName);
      }
    }

    private static boolean isValid(ObjectKey service, String portName) {
      return DnsNames.isLabel(service.namespace())
          && DnsNames.isLabel(service.name())
          && (portName.isEmpty() || DnsNames.isLabel(portName));
    }
  }

  /** The addresses that a DNS name resolves to. */
  record External(String dnsName, int port, Protocol protocol, BackendProfile profile)
      implements RouteTarget {
    public External {
      if (!isValid(dnsName, port)) {
        throw new IllegalArgumentException("Not a host and port: " + dnsName + ":" + port);
      }
    }

    private static boolean isValid(String dnsName, int port) {
      return DnsNames.isSubdomain(dnsName) && port > 0 && port <= 65535;
    }
  }

  /** Answers 503. */
  record Unavailable() implements RouteTarget {
    @Override
    public BackendProfile profile() {
      return BackendProfile.NONE;
    }
  }

  /** With the settings, unless they are a cloud's, whose provider reads them itself. */
  static RouteTarget of(
      String namespace,
      @Nullable ServiceBackend backend,
      Optional<BackendSettings> settings,
      boolean allowExternalName) {
    Optional<BackendProfile> profile =
        settings
            .filter(each -> each.cloud() == null)
            .map(each -> BackendProfile.of(namespace, each))
            .orElse(Optional.of(BackendProfile.NONE));
    if (backend == null || profile.isEmpty()) {
      return UNAVAILABLE;
    }
    if (settings.map(BackendSettings::tls).isPresent()
        && (profile.get().tls().isEmpty() || !backend.protocol().usesTls())) {
      return UNAVAILABLE;
    }
    String externalName = backend.externalName();
    if (externalName != null) {
      return allowExternalName && External.isValid(externalName, backend.port())
          ? new External(externalName, backend.port(), backend.protocol(), profile.get())
          : UNAVAILABLE;
    }
    ObjectKey service = new ObjectKey(namespace, backend.service());
    return Endpoints.isValid(service, backend.portName())
        ? new Endpoints(service, backend.portName(), backend.protocol(), profile.get())
        : UNAVAILABLE;
  }

  /** Where a load balancer sends what nothing matches. Empty means 404. */
  static Optional<RouteTarget> defaultOf(LoadBalancerSpec loadBalancer) {
    return Optional.ofNullable(loadBalancer.defaultBackend())
        .map(
            fallback ->
                of(
                    fallback.namespace(),
                    fallback.backend(),
                    Optional.ofNullable(fallback.settings()),
                    loadBalancer.allowExternalName()));
  }
}
