package dev.portico.proxy.config;

import dev.portico.api.HealthCheck;
import dev.portico.routing.ActiveHealthCheck;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.BackendTls;
import dev.portico.routing.Host;
import java.util.List;
import java.util.Optional;

/**
 * A health check, which HAProxy takes only from its configuration file. Until the next reload, a
 * target that gets one is served without it.
 *
 * @param serverName what to ask for by SNI, which a verified certificate must list
 */
public record HealthCheckConfig(ActiveHealthCheck check, Host serverName) {
  static Optional<HealthCheckConfig> of(BackendProfile profile) {
    return profile
        .check()
        .map(
            check ->
                new HealthCheckConfig(
                    check, profile.tls().map(BackendTls::serverName).orElse(check.host())));
  }

  /** To put before a server's other options. A check may use TLS where requests do not. */
  static String serverOptions(ActiveHealthCheck check) {
    return " check inter "
        + check.intervalSeconds()
        + "s rise "
        + check.rise()
        + " fall "
        + check.fall()
        + " verify none";
  }

  /** For the backend's section. */
  List<String> lines() {
    String port = check.port().map(number -> " port " + number).orElse("");
    String timeout = "timeout check " + check.timeoutSeconds() + "s";
    if (check.type() == HealthCheck.Type.TCP || check.type() == HealthCheck.Type.GRPC) {
      return List.of(timeout, "option tcp-check", "tcp-check connect" + port);
    }
    String tls =
        check.type() == HealthCheck.Type.HTTP
            ? ""
            : " ssl sni "
                + serverName
                + " alpn "
                + (check.type() == HealthCheck.Type.HTTP2 ? "h2" : "http/1.1");
    return List.of(
        timeout,
        "option httpchk",
        "http-check connect" + port + tls,
        "http-check send meth GET uri "
            + check.path().value()
            + " ver HTTP/1.1 hdr host "
            + check.host(),
        "http-check expect status 200");
  }
}
