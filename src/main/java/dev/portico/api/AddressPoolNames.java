package dev.portico.api;

/** The names that address pools store in a cluster, or read there. */
public final class AddressPoolNames {
  public static final String LOAD_BALANCER_CLASS = "portico.dev/pool";

  /** On a Service: the pool that it asks for. */
  public static final String POOL_ANNOTATION = "portico.dev/address-pool";

  /** On a Service: the addresses that it asks for, at most one of each family, with a comma. */
  public static final String ADDRESSES_ANNOTATION = "portico.dev/addresses";

  /** In a Service's status. It also marks a class-less Service's address as Portico's. */
  public static final String ASSIGNED_CONDITION = "portico.dev/AddressAssigned";

  /** Of a Service's status. Its own, so that no server-side apply of Portico's drops an address. */
  public static final String FIELD_MANAGER = "portico-addresses";

  private AddressPoolNames() {}
}
