package dev.portico.routing;

import dev.portico.api.Backend;
import dev.portico.api.Backend.Protocol;
import dev.portico.api.BackendSettings;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a route sends requests. */
public sealed interface Target {
  Target UNAVAILABLE = new Unavailable();

  Profile profile();

  /** The endpoints of a Service's port. The port's name may be empty. */
  record Endpoints(ObjectKey service, String portName, Protocol protocol, Profile profile)
      implements Target {
    public Endpoints(ObjectKey service, String portName, Protocol protocol) {
      this(service, portName, protocol, Profile.NONE);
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
  record External(String dnsName, int port, Protocol protocol, Profile profile) implements Target {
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
  record Unavailable() implements Target {
    @Override
    public Profile profile() {
      return Profile.NONE;
    }
  }

  /** Validates a stored backend again. One that is absent, malformed or forbidden answers 503. */
  static Target of(String namespace, @Nullable Backend backend, boolean allowExternalName) {
    return of(namespace, backend, Optional.empty(), allowExternalName);
  }

  /** With the settings, unless they are a cloud's, whose provider reads them itself. */
  static Target of(
      String namespace,
      @Nullable Backend backend,
      Optional<BackendSettings> settings,
      boolean allowExternalName) {
    Optional<Profile> profile =
        settings
            .filter(each -> each.cloud() == null)
            .map(each -> Profile.of(namespace, each))
            .orElse(Optional.of(Profile.NONE));
    if (backend == null || profile.isEmpty()) {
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
  static Optional<Target> defaultOf(LoadBalancerSpec loadBalancer) {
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
