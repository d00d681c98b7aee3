package dev.portico.proxy.config;

import dev.portico.api.HaproxySettings;
import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.net.Cidr;
import java.util.List;
import java.util.Optional;

/** The settings that stand in the configuration file, and so change only by a reload. */
public record FrontendSettings(
    boolean proxyProtocol,
    List<Cidr> trustedProxies,
    TlsVersion minTlsVersion,
    boolean accessLog,
    List<Listener> listeners,
    Optional<LoadBalancerSpec.IngressNginx> ingressNginx,
    boolean tlsPassthrough) {
  public static final FrontendSettings DEFAULT =
      new FrontendSettings(
          false, List.of(), TlsVersion.TLS_1_2, true, List.of(), Optional.empty(), false);

  public static FrontendSettings of(LoadBalancerSpec spec) {
    HaproxySettings settings = spec.haproxy();
    if (settings == null) {
      return DEFAULT;
    }
    List<Cidr> trusted =
        settings.trustedProxies().stream()
            .flatMap(text -> Cidr.parse(text).ifValid().stream())
            .distinct()
            .sorted()
            .toList();
    return new FrontendSettings(
        settings.proxyProtocol(),
        trusted,
        settings.minTlsVersion(),
        settings.accessLog(),
        Listener.usable(spec.listeners()),
        Optional.ofNullable(spec.ingressNginx()),
        spec.ingressNginx() != null && spec.ingressNginx().sslPassthrough());
  }

  FrontendSettings passingTlsThrough() {
    return new FrontendSettings(
        proxyProtocol, trustedProxies, minTlsVersion, accessLog, listeners, ingressNginx, true);
  }

  /** Those besides http and https. */
  List<Listener> furtherHttpListeners() {
    return listeners.stream().filter(listener -> !listener.carriesStreams()).toList();
  }
}
