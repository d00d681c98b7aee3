package dev.portico.soak;

/**
 * A request whose answer the model knows.
 *
 * @param name the host for a load balancer, and otherwise the Service
 */
record Question(Door door, String name, String path, boolean tls) {
  enum Door {
    EACH_SHARED_PROXY,
    LONERS_ADDRESS,
    CLUSTER_IP_ON_EACH_NODE,
    POOL_ADDRESS
  }

  @Override
  public String toString() {
    return (tls ? "https://" : "http://") + name + path + " at " + door;
  }
}
