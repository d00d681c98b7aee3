package dev.portico.proxy.config;

import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.BackendTls;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.RouteTarget;
import java.util.List;
import java.util.Optional;

/**
 * What decides which routes can share an HAProxy backend. Headers and timeouts do not, since they
 * are applied to each request.
 *
 * @param target never {@link RouteTarget#UNAVAILABLE}
 */
record BackendKey(RouteTarget target, BackendPool pool) {
  /** Empty for a target that needs no backend. */
  static Optional<BackendKey> of(RouteTarget target, boolean stream) {
    if (target instanceof RouteTarget.Unavailable) {
      return Optional.empty();
    }
    BackendProfile profile = target.profile();
    Optional<BackendProfile.Stickiness> cookie =
        profile
            .stickiness()
            .filter(BackendProfile.ByCookie.class::isInstance)
            .map(each -> new BackendProfile.ByCookie(((BackendProfile.ByCookie) each).id(), 0));
    BackendPool sticky = cookie.isPresent() ? BackendPool.COOKIE : BackendPool.HASH;
    BackendPool pool = profile.stickiness().isPresent() ? sticky : BackendPool.ROUND_ROBIN;
    if (RouteTarget.protocolOf(target).equals(Optional.of(Protocol.FCGI))) {
      pool = BackendPool.FAST_CGI;
    }
    return Optional.of(
        new BackendKey(
            profile.equals(BackendProfile.NONE)
                ? target
                : RouteTarget.withProfile(
                    target,
                    new BackendProfile(
                        Optional.empty(),
                        profile.draining(),
                        cookie,
                        HeaderChanges.NONE,
                        HeaderChanges.NONE,
                        profile.check(),
                        profile.tls(),
                        profile.connection())),
            stream ? BackendPool.STREAM : pool));
  }

  Protocol protocol() {
    return RouteTarget.protocolOf(target).orElseThrow();
  }

  /** Empty for an ExternalName, whose backend all namespaces share. */
  String namespace() {
    return target instanceof RouteTarget.Endpoints endpoints ? endpoints.service().namespace() : "";
  }

  /** The secret from which HAProxy derives each server's cookie, so that all pods agree on it. */
  Optional<String> cookieKey() {
    return target
        .profile()
        .stickiness()
        .filter(unused -> pool == BackendPool.COOKIE)
        .map(cookie -> ((BackendProfile.ByCookie) cookie).name());
  }

  Optional<BackendTls> tls() {
    return target.profile().tls().filter(unused -> pool != BackendPool.STREAM);
  }

  /** The Secret whose certificate its servers present. */
  Optional<ObjectKey> keyPair() {
    return target
        .profile()
        .connection()
        .keyPair()
        .filter(unused -> pool != BackendPool.STREAM && protocol().usesTls());
  }

  /**
   * The options of the servers, for each backend that it needs. HTTP/2 over TLS has a second one
   * for gRPC that offers nothing else: some servers, such as Argo CD's, choose HTTP/1.1 when it is
   * offered too. Few servers take a WebSocket over HTTP/2, and nearly all take HTTP/1.1.
   */
  List<String> serverOptions() {
    String check = target.profile().check().map(HealthCheckConfig::serverOptions).orElse("");
    if (pool == BackendPool.STREAM) {
      return List.of(check);
    }
    String tls =
        check
            + " ssl "
            + tls()
                .map(BackendKey::verifying)
                .orElse(
                    "verify none sni "
                        + target
                            .profile()
                            .connection()
                            .serverName()
                            .map(name -> "str(" + name + ")")
                            .orElse("req.fhdr(host),field(1,:)"))
            + keyPair().map(secret -> " crt " + TlsFiles.fileName(secret)).orElse("")
            + " alpn ";
    return switch (protocol()) {
      case HTTP -> List.of(check);
      case FCGI -> List.of(check + " proto fcgi");
      case H2C -> List.of(check + " proto h2 ws h1");
      case HTTPS -> List.of(tls + "http/1.1");
      case H2 -> List.of(tls + "h2,http/1.1", tls + "h2");
    };
  }

  private static String verifying(BackendTls tls) {
    return "verify required ca-file "
        + TlsFiles.fileName(tls.caBundle())
        + " sni str("
        + tls.serverName()
        + ") verifyhost "
        + tls.serverName();
  }
}
