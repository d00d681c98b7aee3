package dev.portico.soak;

import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.Range;
import dev.portico.soak.SoakSpec.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The soak test's objects, addresses and rules, as found in the cluster.
 *
 * @param resources such as "RouteTable web-1"
 * @param addresses from pools, by the name of the Service
 */
record SoakInventory(Set<String> resources, Map<String, String> addresses, List<OnNode> nodes) {
  /** The Services that have rules there, the addresses that it announces, and those it guards. */
  record OnNode(String name, Set<String> services, Set<String> announced, Set<String> guarded) {}

  /** Lists whatever is missing, orphaned, or held up by a finalizer. */
  List<String> check(ExpectedState model) {
    List<String> findings = new ArrayList<>();
    Set<String> actual = new TreeSet<>(resources);
    Set<String> wanted = wanted(model);
    actual.removeIf(
        resource -> !wanted.contains(resource) && optionalCopies(model).contains(resource));
    compare("", actual, wanted, findings);

    Map<String, String> pools = new TreeMap<>();
    Map<String, Backend> backends = model.all(Backend.class);
    backends.forEach((name, backend) -> backend.pool().ifPresent(pool -> pools.put(name, pool)));
    Set<String> services = new TreeSet<>(backends.keySet());
    if (model.hasDedicatedLoadBalancer()) {
      pools.put(dedicatedWorkload(), SoakObjects.STEADY_POOL);
      services.add(dedicatedWorkload());
    }
    checkAddresses(pools, findings);
    if (nodes.isEmpty()) {
      findings.add("no node was inspected");
    }
    for (OnNode node : nodes) {
      compare("on " + node.name() + ", the rules of ", node.services(), services, findings);
      compare("on " + node.name() + ", the guard of ", node.guarded(), node.announced(), findings);
    }
    return findings;
  }

  private void checkAddresses(Map<String, String> pools, List<String> findings) {
    compare("the address of ", addresses.keySet(), pools.keySet(), findings);
    List<String> announced = nodes.stream().flatMap(node -> node.announced().stream()).toList();
    compare("the announcement of ", announced, addresses.values(), findings);
    addresses.forEach(
        (service, address) -> {
          if (pools.containsKey(service)
              && !SoakObjects.blockOf(pools.get(service)).contains(address)) {
            findings.add("%s has %s, outside %s".formatted(service, address, pools.get(service)));
          }
          if (Collections.frequency(addresses.values(), address) > 1) {
            findings.add("%s shares %s".formatted(service, address));
          }
          if (Collections.frequency(announced, address) > 1) {
            findings.add("several nodes announce " + address);
          }
        });
  }

  private static Set<String> wanted(ExpectedState model) {
    Set<String> wanted = new TreeSet<>();
    model.all(Range.class).keySet().forEach(pool -> wanted.add("AddressPool " + pool));
    model
        .all(Route.class)
        .forEach(
            (name, route) -> {
              wanted.addAll(List.of("Ingress " + name, "RouteTable " + name, published(name)));
              route
                  .secret()
                  .filter(secret -> model.isValid(secret) || model.served().containsKey(name))
                  .ifPresent(secret -> wanted.add(copy(secret)));
            });
    if (model.hasDedicatedLoadBalancer()) {
      wanted.add("LoadBalancer " + SoakObjects.dedicatedLoadBalancer());
      Stream.of("Deployment ", "Service ", "PodDisruptionBudget ")
          .forEach(kind -> wanted.add(kind + dedicatedWorkload()));
    }
    return wanted;
  }

  /** The operator may or may not have seen a Secret while it was valid. */
  private static List<String> optionalCopies(ExpectedState model) {
    return model.all(Route.class).values().stream()
        .flatMap(route -> route.secret().stream())
        .map(SoakInventory::copy)
        .toList();
  }

  static String copy(String secret) {
    return "the copy of " + secret;
  }

  static String published(String ingress) {
    return "the address of " + ingress;
  }

  static String dedicatedWorkload() {
    return "haproxy-" + SoakObjects.dedicatedLoadBalancer();
  }

  private static void compare(
      String prefix, Collection<String> found, Collection<String> wanted, List<String> findings) {
    wanted.stream()
        .filter(each -> !found.contains(each))
        .forEach(each -> findings.add("missing: " + prefix + each));
    found.stream()
        .filter(each -> !wanted.contains(each))
        .forEach(each -> findings.add("left over: " + prefix + each));
  }
}
