package dev.portico.api;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The names that address pools store in a cluster, or read there. */
public final class AddressPoolNames {
  public static final String LOAD_BALANCER_CLASS = "portico.dev/pool";

  /** On a Service: the pool that it asks for. */
  public static final String POOL_ANNOTATION = "portico.dev/address-pool";

  /** On a Service: the addresses that it asks for, at most one of each family, with a comma. */
  public static final String ADDRESSES_ANNOTATION = "portico.dev/addresses";

  /** On a Service: it may share an address with Services that have the same value. */
  public static final String SHARING_KEY_ANNOTATION = "portico.dev/sharing-key";

  /** On a Service, written by Portico: its addresses, for backups that leave out the status. */
  public static final String ASSIGNMENT_ANNOTATION = "portico.dev/assignment";

  // Other products' annotations, each with its current name first.
  public static final List<String> METALLB_POOL =
      List.of("metallb.io/address-pool", "metallb.universe.tf/address-pool");
  public static final List<String> METALLB_ADDRESSES =
      List.of("metallb.io/loadBalancerIPs", "metallb.universe.tf/loadBalancerIPs");
  public static final List<String> METALLB_SHARING_KEY =
      List.of("metallb.io/allow-shared-ip", "metallb.universe.tf/allow-shared-ip");
  public static final List<String> KUBE_VIP_ADDRESSES = List.of("kube-vip.io/loadbalancerIPs");
  public static final List<String> CILIUM_ADDRESSES =
      List.of("lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips");
  public static final List<String> CILIUM_SHARING_KEY =
      List.of("lbipam.cilium.io/sharing-key", "io.cilium/lb-ipam-sharing-key");
  public static final List<String> CILIUM_SHARING_NAMESPACES =
      List.of(
          "lbipam.cilium.io/sharing-cross-namespace", "io.cilium/lb-ipam-sharing-cross-namespace");

  public static final Set<String> FOREIGN_ANNOTATIONS =
      Stream.of(
              METALLB_POOL,
              METALLB_ADDRESSES,
              METALLB_SHARING_KEY,
              KUBE_VIP_ADDRESSES,
              CILIUM_ADDRESSES,
              CILIUM_SHARING_KEY,
              CILIUM_SHARING_NAMESPACES)
          .flatMap(List::stream)
          .collect(Collectors.toUnmodifiableSet());

  /** In the status of a Service that has an address in a Layer2 pool. */
  public static final String ANNOUNCED_CONDITION = "portico.dev/Announced";

  /** The admission policy that refuses every new external IP unless it has the condition below. */
  public static final String DEFAULT_DENY_POLICY = "portico-external-ips-default-deny";

  public static final String POOLS_ALLOW_CONDITION = "portico.dev/PoolsAllowExternalIPs";

  /** Of a Service's status. Its own, so that no server-side apply of Portico's drops an address. */
  public static final String FIELD_MANAGER = "portico-addresses";

  private AddressPoolNames() {}
}
