package dev.portico.dataplane.node.announce;

import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.Watches;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;

/** Announces pool addresses on this node's segment. */
public final class Announcer implements AutoCloseable {

  /** Built before the watches start. */
  public Announcer(
      ApiConnection api,
      Watches watches,
      NodeCaches caches,
      ExternalIpPolicy externalIps,
      MeterRegistry metrics,
      String namespace,
      Mode mode) {}

  /** Called once, when the caches have synced and the first rules are applied. Does not block. */
  public void start() {}

  /** Called when the agent stops, started or not, while the API connection is still open. */
  @Override
  public void close() {}

  /**
   * Gives up every held address and its rules, without the API server.
   *
   * @throws IOException if something is left, so that it is called again
   */
  public static void removeAll() throws IOException, InterruptedException {}
}
