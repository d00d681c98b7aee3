package dev.portico.soak;

/**
 * A request whose answer the model knows.
 *
 * @param name the host for a load balancer, and otherwise the Service
 */
record SoakRequest(Target target, String name, String path, boolean tls) {
  enum Target {
    EACH_SHARED_PROXY,
    DEDICATED_ADDRESS,
    CLUSTER_IP_ON_EACH_NODE,
    POOL_ADDRESS
  }

  @Override
  public String toString() {
    return (tls ? "https://" : "http://") + name + path + " at " + target;
  }
}
