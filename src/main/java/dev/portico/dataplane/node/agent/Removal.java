package dev.portico.dataplane.node.agent;

import dev.portico.dataplane.node.announce.Announcer;
import dev.portico.dataplane.node.conntrack.Conntrack;
import dev.portico.dataplane.node.iptables.Backend;
import dev.portico.dataplane.node.iptables.Iptables;
import dev.portico.dataplane.node.iptables.plan.Purge;
import dev.portico.routing.Family;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.jboss.logging.Logger;

/** Takes everything of Portico's off this node. It needs no API server. */
public final class Removal {
  private static final Logger LOG = Logger.getLogger(Removal.class);

  private volatile boolean done;

  /** Fails if anything may be left. */
  public static void removeAll() throws IOException, InterruptedException {
    List<Iptables> all = new ArrayList<>();
    for (Backend backend : Backend.values()) {
      for (Family family : Family.values()) {
        all.add(new Iptables(backend, family));
      }
    }
    requireAccess(all);
    Announcer.removeAll();
    for (Iptables iptables : all) {
      iptables.purge(Purge::ofPortico);
    }
    for (Family family : Family.values()) {
      new Conntrack(family).deleteTranslated();
    }
  }

  public boolean isDone() {
    return done;
  }

  /** Tries until nothing is left, and then idles until the thread is interrupted. */
  public void run() throws InterruptedException {
    Chores.insist("remove Portico's rules", Removal::removeAll);
    LOG.info("Portico's rules, UDP flows and addresses are gone from this node.");
    done = true;
    new CountDownLatch(1).await();
  }

  /** Without the right to read the rules, finding none would prove nothing. */
  private static void requireAccess(List<Iptables> all) throws IOException, InterruptedException {
    List<String> obstacles = new ArrayList<>();
    for (Iptables iptables : all) {
      Optional<String> obstacle = iptables.obstacle();
      if (obstacle.isEmpty()) {
        return;
      }
      obstacles.add(obstacle.get());
    }
    throw new IOException(obstacles.get(0));
  }
}
