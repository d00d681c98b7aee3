package dev.portico.routing;

import dev.portico.api.HaproxyPod;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import java.util.Set;
import java.util.stream.Collectors;

/** What a tenant's URL must not reach, besides what no backend may. */
public final class UrlTargets {
  /**
   * Those of the API server, etcd, the other control plane, a kubelet, kube-proxy and the agent.
   */
  private static final Set<Integer> CLUSTER_PORTS =
      Set.of(6443, 2379, 2380, 2381, 10248, 10249, 10250, 10255, 10256, 10257, 10259, 10269);

  public static final ObjectKey API_SERVICE = new ObjectKey("default", "kubernetes");

  private UrlTargets() {}

  /**
   * Whether the port is barred.
   *
   * @param mayBePortico false where it is known to be a tenant's Service, which may well use the
   *     number of Portico's status port
   */
  public static boolean isBarred(int port, boolean mayBePortico) {
    return CLUSTER_PORTS.contains(port) || (mayBePortico && port == HaproxyPod.STATUS_PORT);
  }

  /** The API server's addresses are those of its endpoints and of its Service. */
  public static Set<IpPort> allowed(
      RouteTarget target, Set<IpPort> found, Set<IpPort> apiServer, String ownNamespace) {
    boolean mayBePortico =
        !(target instanceof RouteTarget.Endpoints service)
            || service.service().namespace().equals(ownNamespace);
    return found.stream()
        .filter(each -> !isBarred(each.port(), mayBePortico) && !apiServer.contains(each))
        .collect(Collectors.toSet());
  }
}
