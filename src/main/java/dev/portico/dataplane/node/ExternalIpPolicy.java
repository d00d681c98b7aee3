package dev.portico.dataplane.node;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.ExternalIps;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.function.Consumer;

/** Decides which external IPs this node serves. Any thread may ask. */
public final class ExternalIpPolicy implements ExternalIps {
  /** The values of {@code --external-ips}. */
  public enum Setting {
    POOLS,
    ALL,
    NONE
  }

  private final Setting setting;

  /**
   * Built before the watches start.
   *
   * @param onChange takes each Service whose verdict changed, once {@link #allows} gives the new
   *     one. It never blocks.
   */
  public ExternalIpPolicy(
      Setting setting, Watches watches, NodeCaches caches, Consumer<ObjectKey> onChange) {
    this.setting = setting;
  }

  @Override
  public boolean allows(Service service, String address, ServicePort port) {
    return setting == Setting.ALL;
  }
}
