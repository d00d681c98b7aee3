package dev.portico.soak;

/**
 * How a steady request enters the cluster, which decides the faults that can touch it.
 *
 * @param place a node, or for the last two an address
 */
record Way(Entry entry, String place) {
  enum Entry {
    /** Straight to the node's HAProxy pod, past every rule. */
    PROXY_POD,
    /** By the node's rules to its own HAProxy pod. */
    NODE_PORT,
    /** Likewise, by any one of the nodes. */
    INGRESS_ADDRESS,
    /** By the rules of the node that announces it, to a backend. */
    POOL_ADDRESS
  }

  @Override
  public String toString() {
    return entry + " " + place;
  }
}
