package dev.portico.packets;

/** Named as the Kubernetes API names them. */
enum TestFamily {
  IPv4,
  IPv6;

  <T> T choose(T four, T six) {
    return this == IPv4 ? four : six;
  }
}
