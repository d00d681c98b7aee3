package dev.portico.soak;

/**
 * Where a steady request enters the cluster. This decides which faults may make it fail.
 *
 * @param location the node of a pod or node port, and otherwise the address
 */
record EntryPoint(Type type, String location) {
  enum Type {
    /** Straight to the node's HAProxy pod, past every rule. */
    PROXY_POD,
    /** Through the node's rules to its own HAProxy pod. */
    NODE_PORT,
    /** Through any node's rules to that node's HAProxy pod. */
    INGRESS_ADDRESS,
    /** Through the rules of the node that announces it, to a backend. */
    POOL_ADDRESS
  }

  @Override
  public String toString() {
    return type + " " + location;
  }
}
