package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.HaproxySettings;
import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.routing.Cidr;
import java.util.List;

/** The settings that stand in the configuration file, and so change only by a reload. */
public record FrontEnd(
    boolean proxyProtocol, List<Cidr> trustedProxies, TlsVersion minTlsVersion, boolean accessLog) {
  public static final FrontEnd DEFAULT = new FrontEnd(false, List.of(), TlsVersion.TLS_1_2, true);

  public static FrontEnd of(LoadBalancerSpec spec) {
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
    return new FrontEnd(
        settings.proxyProtocol(), trusted, settings.minTlsVersion(), settings.accessLog());
  }
}
