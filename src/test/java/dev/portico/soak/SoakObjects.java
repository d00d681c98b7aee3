package dev.portico.soak;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.stream.IntStream;

/** The names that the soak test uses. Whatever Portico derives from them contains {@link #SOAK}. */
final class SoakObjects {
  /** The namespace, and the class that gives each Ingress a load balancer of its own. */
  static final String SOAK = "soak";

  static final String DOMAIN = ".soak.test";
  static final String SHARED_HOST = "shared" + DOMAIN;

  /** This Ingress also has the path "/", which never changes, to the first steady Service. */
  static final String STEADY_INGRESS = "steady";

  static final String STEADY_HOST = hostOf(STEADY_INGRESS);
  static final String STEADY_SECRET = "steady-tls";
  static final String STEADY_APP = "grey";
  static final List<String> STEADY_SERVICES = numbered("steady-", 2);

  /** The only Ingress that may have its own load balancer, since each costs a pod. */
  static final String DEDICATED_INGRESS = "web-0";

  static final List<String> INGRESSES = numbered("web-", 8);
  static final List<String> SERVICES = numbered("service-", 5);
  static final List<String> SECRETS = numbered("tls-", 4);
  static final List<String> POOLS = numbered("soak-", 3);
  static final List<String> APPS = List.of("red", "green", "blue");

  /** This pool is edited, but never deleted. */
  static final String STEADY_POOL = POOLS.get(0);

  /** Half of a pool's block has room for every Service and the dedicated load balancer. */
  static final int HALF_BLOCK = 8;

  private SoakObjects() {}

  static String hostOf(String ingress) {
    return ingress + DOMAIN;
  }

  /** The addresses that this pool, and no other, may have. */
  static SoakSpec.Range blockOf(String pool) {
    int first = 200 + 2 * HALF_BLOCK * POOLS.indexOf(pool);
    return new SoakSpec.Range(first, first + 2 * HALF_BLOCK - 1);
  }

  static String certificate(String secret, int version) {
    return secret + "-v" + version + DOMAIN;
  }

  static String dedicatedLoadBalancer() {
    return StoredNames.dedicatedLoadBalancer(SOAK, new ObjectKey(SOAK, DEDICATED_INGRESS));
  }

  private static List<String> numbered(String prefix, int count) {
    return IntStream.range(0, count).mapToObj(number -> prefix + number).toList();
  }
}
