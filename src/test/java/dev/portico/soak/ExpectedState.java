package dev.portico.soak;

import dev.portico.soak.SoakSpec.KeyPair;
import dev.portico.soak.SoakSpec.Route;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The state that the changes so far should lead to. It shares no logic with the product.
 *
 * @param issued the latest valid version of each Secret, deleted ones included
 * @param served for an Ingress, a version of its Secret that was certainly served for it
 */
record ExpectedState(
    Map<String, SoakSpec> objects, Map<String, Integer> issued, Map<String, Integer> served) {
  static final ExpectedState EMPTY = new ExpectedState(Map.of(), Map.of(), Map.of());

  ExpectedState after(RandomChange change) {
    Map<String, SoakSpec> nextObjects = new TreeMap<>(objects);
    Map<String, Integer> nextIssued = new TreeMap<>(issued);
    Map<String, Integer> nextServed = new TreeMap<>(served);
    if (change.deletes()) {
      nextObjects.remove(change.name());
    } else {
      nextObjects.put(change.name(), change.spec());
    }
    if (change.spec() instanceof KeyPair pair) {
      nextIssued.put(change.name(), pair.version());
    }
    if (!(objects.get(change.name()) instanceof Route before
        && nextObjects.get(change.name()) instanceof Route now
        && before.secret().equals(now.secret()))) {
      nextServed.remove(change.name());
    }
    return new ExpectedState(nextObjects, nextIssued, nextServed);
  }

  /** The state once the cluster has settled. Before that, the operator may miss any version. */
  ExpectedState settled() {
    Map<String, Integer> nextServed = new TreeMap<>(served);
    all(Route.class)
        .forEach(
            (name, route) ->
                route
                    .secret()
                    .filter(this::isValid)
                    .ifPresent(secret -> nextServed.put(name, latestVersion(secret))));
    return new ExpectedState(objects, issued, nextServed);
  }

  <T extends SoakSpec> Map<String, T> all(Class<T> kind) {
    Map<String, T> found = new TreeMap<>();
    objects.keySet().forEach(name -> find(kind, name).ifPresent(spec -> found.put(name, spec)));
    return found;
  }

  <T extends SoakSpec> Optional<T> find(Class<T> kind, String name) {
    return Optional.ofNullable(objects.get(name)).filter(kind::isInstance).map(kind::cast);
  }

  boolean isValid(String secret) {
    return find(KeyPair.class, secret).filter(pair -> !pair.broken()).isPresent();
  }

  /** Zero if the Secret was never valid. */
  int latestVersion(String secret) {
    return issued.getOrDefault(secret, 0);
  }

  boolean hasDedicatedLoadBalancer() {
    return find(Route.class, SoakObjects.DEDICATED_INGRESS).filter(Route::dedicated).isPresent();
  }
}
