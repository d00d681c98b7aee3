package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.HealthCheck;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.StoredNames;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How HAProxy treats one target: its {@link BackendSettings}, parsed into restricted types.
 *
 * @param draining empty lets requests to a removed endpoint run to their end
 */
public record BackendProfile(
    Optional<Duration> timeout,
    Optional<Duration> draining,
    Optional<Stickiness> stickiness,
    HeaderChanges requestHeaders,
    HeaderChanges responseHeaders,
    Optional<ActiveHealthCheck> check,
    Optional<BackendTls> tls,
    Connection connection) {
  public static final BackendProfile NONE = plain(Connection.USUAL);

  static final BackendProfile FROM_URL =
      plain(new Connection(Optional.empty(), Optional.empty(), Optional.empty(), true));

  /**
   * How the load balancer connects.
   *
   * @param address used in place of the endpoints
   * @param keyPair the Secret whose certificate it presents
   * @param fromUrl whether {@link UrlTargets} applies
   */
  public record Connection(
      Optional<IpPort> address,
      Optional<Host> serverName,
      Optional<ObjectKey> keyPair,
      boolean fromUrl) {
    public static final Connection USUAL =
        new Connection(Optional.empty(), Optional.empty(), Optional.empty(), false);

    private static Optional<Connection> of(BackendSettings settings) {
      BackendSettings.Connection stored = settings.connection();
      if (stored == null) {
        return Optional.of(USUAL);
      }
      Optional<IpPort> address =
          IpAddress.parse(stored.clusterIp())
              .flatMap(ip -> IpPort.ifReachable(ip, settings.port()));
      return Parsed.optional(stored.serverName(), FilterParser::exactHost)
          .ifValid()
          .map(
              name ->
                  new Connection(
                      address,
                      name,
                      Optional.ofNullable(stored.keyPair()).map(ObjectKey::parse),
                      false));
    }
  }

  private static BackendProfile plain(Connection connection) {
    return new BackendProfile(
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        HeaderChanges.NONE,
        HeaderChanges.NONE,
        Optional.empty(),
        Optional.empty(),
        connection);
  }

  /**
   * A canary is spoken to as the main backend is, and keeps clients as that does unless it has its
   * own way.
   */
  BackendProfile asCanaryOf(BackendProfile main) {
    return new BackendProfile(
        timeout,
        draining,
        stickiness.or(() -> main.stickiness.filter(ByCookie.class::isInstance)),
        requestHeaders,
        responseHeaders,
        check,
        main.tls,
        new Connection(
            connection.address, main.connection.serverName, main.connection.keyPair, false));
  }

  /** What keeps a client with one endpoint. */
  public sealed interface Stickiness {}

  /**
   * By a header, cookie or parameter if one is named and the request has it, or else the address.
   */
  public record ByHash(Optional<RequestCondition> key) implements Stickiness {}

  /** Each Service port has a cookie of its own, since several may serve one host. */
  public record ByCookie(long id, int ttlSeconds) implements Stickiness {
    public String name() {
      return "portico-" + Long.toHexString(id);
    }
  }

  /**
   * Empty if the settings are malformed, since a header may be what a backend's access control
   * reads.
   */
  static Optional<BackendProfile> of(String namespace, BackendSettings settings) {
    Traffic traffic = settings.traffic();
    Optional<HeaderChanges> request = headers(traffic.requestHeaders());
    Optional<HeaderChanges> response = headers(traffic.responseHeaders());
    Optional<HealthCheck> asked = Optional.ofNullable(settings.healthCheck());
    Optional<ActiveHealthCheck> check =
        asked.flatMap(
            each -> ActiveHealthCheck.of(each, settings.service() + "." + namespace + ".svc"));
    Optional<Optional<BackendTls>> tls =
        Parsed.optional(settings.tls(), BackendTls::parse).ifValid();
    Optional<Connection> connection = Connection.of(settings);
    if (connection.isEmpty()
        || request.isEmpty()
        || response.isEmpty()
        || tls.isEmpty()
        || asked.isPresent() != check.isPresent()) {
      return Optional.empty();
    }
    String port = namespace + "/" + settings.service() + ":" + settings.port();
    return Optional.of(
        new BackendProfile(
            seconds(traffic.timeoutSeconds()),
            seconds(traffic.drainingSeconds()),
            Optional.ofNullable(traffic.affinity()).map(affinity -> stickiness(affinity, port)),
            request.get(),
            response.get(),
            check,
            tls.get(),
            connection.get()));
  }

  private static Stickiness stickiness(Affinity affinity, String port) {
    return affinity.type() == AffinityType.COOKIE
        ? new ByCookie(
            Long.parseLong(StoredNames.digest(port, 10), 16), affinity.cookieTtlSeconds())
        : new ByHash(Optional.ofNullable(affinity.hashKey()).flatMap(BackendProfile::hashKey));
  }

  private static Optional<RequestCondition> hashKey(BackendSettings.HashKey key) {
    return RequestCondition.parse(
            new RouteMatch.Condition(
                null, named(key.header()), named(key.query()), named(key.cookie())))
        .ifValid();
  }

  private static RouteMatch.@Nullable Value named(@Nullable String name) {
    return name == null ? null : new RouteMatch.Value(name, null, null);
  }

  private static Optional<Duration> seconds(@Nullable Integer count) {
    return Optional.ofNullable(count)
        .filter(value -> value > 0 && value <= RouteFilters.MAX_TIMEOUT.toSeconds())
        .map(Duration::ofSeconds);
  }

  private static Optional<HeaderChanges> headers(List<Header> stored) {
    return HeaderChanges.parse(new RouteFilter.HeaderChanges(stored, List.of(), List.of()))
        .ifValid();
  }
}
