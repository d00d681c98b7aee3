package dev.portico.operator.addresspool;

import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.pool.NodeSubnets;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;

/** The nodes' subnets, as the agents report them. */
public interface SubnetReports {
  NodeSubnets subnets();

  /** The Leases in which the agents report. */
  WatchCache<Lease> leases();

  /** Whether this change to a Lease may have changed {@link #subnets}. */
  boolean affectsSubnets(WatchEvent<Lease> change);
}
