package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.HealthCheck;
import dev.portico.api.Names;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How HAProxy treats one target: its {@link BackendSettings}, parsed into restricted types.
 *
 * @param draining empty lets requests to a removed endpoint run to their end
 */
public record Profile(
    Optional<Duration> timeout,
    Optional<Duration> draining,
    Optional<Stickiness> stickiness,
    List<CustomHeader> requestHeaders,
    List<CustomHeader> responseHeaders,
    Optional<ActiveCheck> check) {
  public static final Profile NONE =
      new Profile(
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          List.of(),
          List.of(),
          Optional.empty());

  /** What keeps a client with one endpoint. */
  public sealed interface Stickiness {}

  public record ByAddress() implements Stickiness {}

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
  static Optional<Profile> of(String namespace, BackendSettings settings) {
    Traffic traffic = settings.traffic();
    Optional<List<CustomHeader>> request = headers(traffic.requestHeaders());
    Optional<List<CustomHeader>> response = headers(traffic.responseHeaders());
    Optional<HealthCheck> asked = Optional.ofNullable(settings.healthCheck());
    Optional<ActiveCheck> check =
        asked.flatMap(each -> ActiveCheck.of(each, settings.service() + "." + namespace + ".svc"));
    if (request.isEmpty() || response.isEmpty() || asked.isPresent() != check.isPresent()) {
      return Optional.empty();
    }
    String port = namespace + "/" + settings.service() + ":" + settings.port();
    return Optional.of(
        new Profile(
            seconds(traffic.timeoutSeconds()),
            seconds(traffic.drainingSeconds()),
            Optional.ofNullable(traffic.affinity()).map(affinity -> stickiness(affinity, port)),
            request.get(),
            response.get(),
            check));
  }

  private static Stickiness stickiness(Affinity affinity, String port) {
    return affinity.type() == AffinityType.COOKIE
        ? new ByCookie(Long.parseLong(Names.digest(port, 10), 16), affinity.cookieTtlSeconds())
        : new ByAddress();
  }

  private static Optional<Duration> seconds(@Nullable Integer count) {
    return Optional.ofNullable(count)
        .filter(value -> value > 0 && value <= Policy.MAX_TIMEOUT.toSeconds())
        .map(Duration::ofSeconds);
  }

  private static Optional<List<CustomHeader>> headers(List<Header> stored) {
    List<CustomHeader> parsed =
        stored.stream()
            .flatMap(header -> CustomHeader.parse(header.name(), header.value()).ifValid().stream())
            .toList();
    return parsed.size() == stored.size()
            && parsed.size() <= CustomHeader.MAX_COUNT
            && parsed.stream().mapToInt(CustomHeader::expandedLength).sum()
                <= CustomHeader.MAX_HAPROXY_LENGTH
        ? Optional.of(parsed)
        : Optional.empty();
  }
}
