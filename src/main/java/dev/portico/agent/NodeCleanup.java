package dev.portico.agent;

import dev.portico.agent.conntrack.Conntrack;
import dev.portico.agent.iptables.Iptables;
import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.iptables.rules.ChainRemoval;
import dev.portico.agent.layer2.Announcer;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.jboss.logging.Logger;

/** Removes Portico's rules, flows and addresses from this node. It needs no API server. */
public final class NodeCleanup {
  private static final Logger LOG = Logger.getLogger(NodeCleanup.class);

  private volatile boolean done;

  /** Fails if anything may be left. */
  public static void removeAll() throws IOException, InterruptedException {
    List<Iptables> all = new ArrayList<>();
    for (IptablesBackend backend : IptablesBackend.values()) {
      for (IpFamily family : IpFamily.values()) {
        all.add(new Iptables(backend, family));
      }
    }
    requireAccess(all);
    Announcer.removeAll();
    for (Iptables iptables : all) {
      iptables.purge(ChainRemoval::ofPortico);
    }
    for (IpFamily family : IpFamily.values()) {
      new Conntrack(family).deleteTranslated();
    }
  }

  public boolean isDone() {
    return done;
  }

  /** Tries until nothing is left, and then idles until the thread is interrupted. */
  public void run() throws InterruptedException {
    BackgroundTasks.retryUntilDone("remove Portico's rules", NodeCleanup::removeAll);
    LOG.info("Portico's rules, UDP flows and addresses are gone from this node.");
    done = true;
    new CountDownLatch(1).await();
  }

  /** Without the right to read the rules, finding none would prove nothing. */
  private static void requireAccess(List<Iptables> all) throws IOException, InterruptedException {
    List<String> obstacles = new ArrayList<>();
    for (Iptables iptables : all) {
      Optional<String> unusableReason = iptables.whyUnusable();
      if (unusableReason.isEmpty()) {
        return;
      }
      obstacles.add(unusableReason.get());
    }
    throw new IOException(obstacles.get(0));
  }
}
