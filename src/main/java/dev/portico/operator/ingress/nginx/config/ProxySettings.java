package dev.portico.operator.ingress.nginx.config;

import dev.portico.api.HaproxySettings;
import java.util.List;
import java.util.stream.Stream;

/** What ingress-nginx's ConfigMap asks of the whole proxy, as the fields of spec.haproxy say it. */
public record ProxySettings(
    List<String> trustedProxies,
    boolean proxyProtocol,
    HaproxySettings.TlsVersion minTlsVersion,
    boolean accessLog) {
  public static final String RANGES = "proxy-real-ip-cidr";
  public static final String PROXY_PROTOCOL = "use-proxy-protocol";

  /** Each of these makes nginx believe the addresses in {@link #RANGES}. */
  public static final List<String> TRUSTING =
      List.of(PROXY_PROTOCOL, "use-forwarded-headers", "enable-real-ip");

  public static ProxySettings of(ControllerConfig config) {
    List<String> versions = tlsVersions(config);
    return new ProxySettings(
        TRUSTING.stream().anyMatch(key -> config.isOn(key, false)) ? ranges(config) : List.of(),
        config.isOn(PROXY_PROTOCOL, false),
        versions.equals(List.of("TLSv1.3"))
            ? HaproxySettings.TlsVersion.TLS_1_3
            : HaproxySettings.TlsVersion.TLS_1_2,
        !config.isOn("disable-access-log", false)
            && !config.isOn("disable-http-access-log", false));
  }

  static List<String> tlsVersions(ControllerConfig config) {
    return List.of(config.get("ssl-protocols").orElse("TLSv1.2 TLSv1.3").split("\\s+"));
  }

  private static List<String> ranges(ControllerConfig config) {
    return Stream.of(config.get(RANGES).orElse("0.0.0.0/0,::/0").split(",", -1))
        .map(String::strip)
        .filter(range -> !range.isEmpty())
        .distinct()
        .toList();
  }
}
