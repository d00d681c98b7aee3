package dev.portico.soak;

import dev.portico.soak.Spec.KeyPair;
import dev.portico.soak.Spec.Route;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What the changes so far add up to. It shares no logic with the product.
 *
 * @param issued the latest good version of each Secret, deleted ones included
 * @param served for an Ingress, a version of its Secret that was certainly served for it
 */
record Model(Map<String, Spec> objects, Map<String, Integer> issued, Map<String, Integer> served) {
  static final Model EMPTY = new Model(Map.of(), Map.of(), Map.of());

  Model after(Change change) {
    Map<String, Spec> nextObjects = new TreeMap<>(objects);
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
    return new Model(nextObjects, nextIssued, nextServed);
  }

  /** Once the cluster was seen to agree. Until then, the operator may have missed any version. */
  Model settled() {
    Map<String, Integer> nextServed = new TreeMap<>(served);
    all(Route.class)
        .forEach(
            (name, route) ->
                route
                    .secret()
                    .filter(this::isGood)
                    .ifPresent(secret -> nextServed.put(name, latest(secret))));
    return new Model(objects, issued, nextServed);
  }

  <T extends Spec> Map<String, T> all(Class<T> kind) {
    Map<String, T> found = new TreeMap<>();
    objects.keySet().forEach(name -> find(kind, name).ifPresent(spec -> found.put(name, spec)));
    return found;
  }

  <T extends Spec> Optional<T> find(Class<T> kind, String name) {
    return Optional.ofNullable(objects.get(name)).filter(kind::isInstance).map(kind::cast);
  }

  boolean isGood(String secret) {
    return find(KeyPair.class, secret).filter(pair -> !pair.broken()).isPresent();
  }

  /** Zero if it was never good. */
  int latest(String secret) {
    return issued.getOrDefault(secret, 0);
  }

  boolean hasLoner() {
    return find(Route.class, Cast.LONER).filter(Route::alone).isPresent();
  }
}
