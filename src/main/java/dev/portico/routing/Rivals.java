package dev.portico.routing;

import dev.portico.api.RouteTable;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The tables that ask for a {@link RouteKey}, in the order in which they would get it: a host's by
 * {@link HostOwnership}, and any other's by age.
 */
public interface Rivals {
  Optional<RouteTable> first(RouteKey key, Predicate<RouteTable> test);

  /** Takes no time where a thousand tables ask, and all are of this namespace. */
  Optional<RouteTable> firstOutside(String namespace, RouteKey key, Predicate<RouteTable> test);

  List<RouteTable> all(RouteKey key);

  /**
   * Other namespaces' tables for a host that are not stored at present.
   *
   * @param onlyHolders whether those without a claim may be left out
   */
  default List<RouteTable> unstored(String namespace, RouteKey host, boolean onlyHolders) {
    return List.of();
  }
}
