package dev.portico.packets;

/** The ways to address a Service. */
enum PacketTarget {
  CLUSTER_IP,
  /** On the node's primary address. */
  NODE_PORT,
  SECONDARY_NODE_PORT,
  LOOPBACK_NODE_PORT,
  LOAD_BALANCER,
  EXTERNAL_IP,
  SECOND_EXTERNAL_IP,
  HEALTH_CHECK;

  boolean isNodePort() {
    return this == NODE_PORT || this == SECONDARY_NODE_PORT || this == LOOPBACK_NODE_PORT;
  }
}
