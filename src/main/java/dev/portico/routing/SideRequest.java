package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Subrequest;
import dev.portico.problem.Parsed;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Subrequest}, parsed.
 *
 * @param target empty for the load balancer itself
 * @param tls for the load balancer itself; empty means as the client's request
 */
public record SideRequest(
    Optional<RouteTarget> target,
    Optional<Boolean> tls,
    Template host,
    Template path,
    Optional<String> method,
    List<CustomHeader> headers) {
  private static final int MAX_HEADERS = 32;

  static Parsed<SideRequest> parse(@Nullable Subrequest stored) {
    if (stored == null) {
      return new Parsed.Invalid<>("names no request");
    }
    Optional<String> method = Optional.ofNullable(stored.method());
    Optional<RouteTarget> target =
        Optional.ofNullable(stored.service())
            .map(
                service ->
                    RouteTarget.withProfile(
                        RouteTarget.of(
                            requireNonNullElse(stored.namespace(), ""),
                            service,
                            Optional.empty(),
                            true),
                        BackendProfile.FROM_URL));
    return Parsed.all(stored.headers(), header -> CustomHeader.parse(header.name(), header.value()))
        .require(all -> all.size() <= MAX_HEADERS, "has more than " + MAX_HEADERS + " headers")
        .require(
            all -> all.stream().noneMatch(header -> header.name().matches("(?i)x.portico.*")),
            "sets a header that begins with X-Portico, which is the load balancer's own")
        .require(
            unused ->
                method.stream()
                    .allMatch(
                        name ->
                            RequestCondition.Part.METHOD.isName(name)
                                && !name.equalsIgnoreCase("CONNECT")),
            "has no valid method")
        .flatMap(
            headers ->
                Parsed.all(List.of(stored.host(), stored.path()), Template::parse)
                    .map(
                        parts ->
                            new SideRequest(
                                target,
                                Optional.ofNullable(stored.tls()),
                                parts.get(0),
                                parts.get(1),
                                method,
                                headers)));
  }

  /** Whether it goes to nothing but the load balancer itself or a Service of that namespace. */
  public boolean staysIn(String namespace) {
    return target.stream()
        .allMatch(
            each ->
                each instanceof RouteTarget.Endpoints endpoints
                    && endpoints.service().namespace().equals(namespace));
  }

  /**
   * Whether it would go, in the client's name, to a host of this load balancer that is not among
   * these.
   */
  boolean leaves(Set<Host> held) {
    return target.isEmpty()
        && host.variables().findAny().isEmpty()
        && Host.parse(host.toString()).ifValid().filter(held::contains).isEmpty();
  }

  @Override
  public String toString() {
    return host.toString() + path;
  }
}
