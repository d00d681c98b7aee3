package dev.portico.dataplane.node.agent;

import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.dataplane.node.announce.Announcer;
import dev.portico.dataplane.node.iptables.Backend;
import dev.portico.dataplane.node.iptables.Iptables;
import dev.portico.dataplane.node.iptables.Programmer;
import dev.portico.dataplane.node.iptables.plan.Purge;
import dev.portico.dataplane.node.iptables.plan.Saved;
import dev.portico.dataplane.node.iptables.plan.Script;
import dev.portico.dataplane.node.plan.ExternalIps;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.ProxySettings;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.watch.Watches;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jboss.logging.Logger;

/** One node's agent, from the first list until it is stopped. Its rules outlive it. */
public final class Agent {
  private static final Logger LOG = Logger.getLogger(Agent.class);
  private static final Duration PROBE_PERIOD = Duration.ofSeconds(2);

  /**
   * What the command line decides.
   *
   * @param backend empty for the host's
   */
  public record Setup(
      String nodeName,
      String namespace,
      ProxySettings proxy,
      ExternalIpPolicy.Setting externalIps,
      Optional<Backend> backend,
      Duration resync,
      int healthPort,
      boolean removeKubeProxyRules) {}

  private final Setup setup;
  private final ApiConnection api;
  private final Vertx vertx;
  private final MeterRegistry metrics;
  private final Inbox inbox = new Inbox();
  private volatile Optional<Node> lastSeen = Optional.empty();
  private volatile boolean ready;

  public Agent(Setup setup, ApiConnection api, Vertx vertx, MeterRegistry metrics) {
    this.setup = setup;
    this.api = api;
    this.vertx = vertx;
    this.metrics = metrics;
  }

  public boolean isReady() {
    return ready;
  }

  /**
   * Serves until the thread is interrupted.
   *
   * @throws IOException if this node's iptables cannot be used at all
   */
  public void run() throws IOException, InterruptedException {
    Mode mode = setup.proxy().mode();
    try (Watches watches = new Watches(api, metrics);
        Events events = new Events(api, Clock.systemUTC())) {
      NodeCaches caches = NodeCaches.addTo(watches, setup.nodeName());
      // A Node that is deleted still has its pods, its zone and its addresses.
      caches.nodes().listen(change -> lastSeen = change.after().or(change::before));
      ExternalIpPolicy externalIps =
          new ExternalIpPolicy(setup.externalIps(), watches, caches, inbox::add);
      try (Announcer announcer =
          new Announcer(api, watches, caches, externalIps, metrics, setup.namespace(), mode)) {
        watches.start();
        serve(watches, caches, externalIps, new Reports(caches, events), announcer);
      }
    }
  }

  @SuppressWarnings("try") // the listener only needs closing
  private void serve(
      Watches watches,
      NodeCaches caches,
      ExternalIps externalIps,
      Reports reports,
      Announcer announcer)
      throws IOException, InterruptedException {
    Backend backend = setup.backend().isPresent() ? setup.backend().get() : Backend.ofThisHost();
    List<FamilyProxy> families = new ArrayList<>();
    for (Iptables iptables : usable(backend)) {
      families.add(new FamilyProxy(iptables, this::profile, reports, metrics));
    }
    Health health = new Health(families, inbox, caches, setup.resync().multipliedBy(2), metrics);
    try (Listener healthPort =
            new Listener(
                vertx, Listener.EVERY_ADDRESS, setup.healthPort(), health::handle, cause -> {});
        HealthCheckPorts checks =
            new HealthCheckPorts(vertx, this::profile, health::isHealthy, reports);
        Chores chores = new Chores()) {
      // Acting on half a list would erase rules that work.
      watches.awaitSynced();
      if (lastSeen.isEmpty()) {
        LOG.warnf(
            "There is no Node %s, so its zone, pod ranges and addresses are unknown. If that lasts,"
                + " check --node-name.",
            setup.nodeName());
      }
      requireOwnFamily(families);
      checks.refreshAddresses();
      ServiceProxy proxy =
          new ServiceProxy(caches, inbox, externalIps, this::profile, families, checks, metrics);
      proxy.start();
      ready = true;
      LOG.infof(
          "Serving in %s mode with iptables-%s.",
          setup.proxy().mode().name().toLowerCase(Locale.ROOT), backend);
      announcer.start(backend, health::isHealthy);
      chores.every(PROBE_PERIOD, "list the node's addresses", checks::refreshAddresses);
      families.forEach(family -> guard(family, backend, chores));
      // The lists leave more garbage than a quiet agent makes in hours; give it back to the node.
      System.gc();
      while (true) {
        proxy.syncOnce();
      }
    } finally {
      families.forEach(FamilyProxy::close);
    }
  }

  private void guard(FamilyProxy family, Backend backend, Chores chores) {
    String rules = "the " + family.family() + " rules";
    Programmer programmer = family.programmer();
    chores.every(PROBE_PERIOD, "look for " + rules, () -> wakeIf(programmer.probe()));
    chores.every(setup.resync(), "compare " + rules, () -> wakeIf(programmer.audit()));
    Iptables other = new Iptables(backend.other(), family.family());
    chores.once("remove old rules", () -> purge(other, "Portico's earlier", Purge::ofPortico));
    if (setup.removeKubeProxyRules()) {
      for (Iptables each : List.of(new Iptables(backend, family.family()), other)) {
        chores.once(
            "remove kube-proxy's rules", () -> purge(each, "kube-proxy's", Purge::ofKubeProxy));
      }
    }
  }

  /** With only the other family, the agent would turn ready and serve nothing. */
  private void requireOwnFamily(List<FamilyProxy> usable) throws IOException {
    List<Family> own = profile().primaryIps().stream().map(Ip::family).toList();
    if (!own.isEmpty() && usable.stream().map(FamilyProxy::family).noneMatch(own::contains)) {
      throw new IOException(
          "iptables does not work for " + own.get(0) + ", which is this node's only family");
    }
  }

  private void wakeIf(boolean needed) {
    if (needed) {
      inbox.wake();
    }
  }

  private NodeProfile profile() {
    return NodeProfile.of(setup.nodeName(), lastSeen, setup.proxy());
  }

  private static void purge(Iptables iptables, String whose, Function<Saved, Script> purge)
      throws IOException, InterruptedException {
    if (iptables.purge(purge)) {
      LOG.infof("Removed %s rules from %s.", whose, iptables.backend().program(iptables.family()));
    }
  }

  private static List<Iptables> usable(Backend backend) throws IOException, InterruptedException {
    List<Iptables> usable = new ArrayList<>();
    Map<Family, String> obstacles = new EnumMap<>(Family.class);
    for (Family family : Family.values()) {
      Iptables iptables = new Iptables(backend, family);
      iptables
          .obstacle()
          .ifPresentOrElse(why -> obstacles.put(family, why), () -> usable.add(iptables));
    }
    if (usable.isEmpty()) {
      throw new IOException(obstacles.get(Family.IPV4));
    }
    obstacles.forEach(
        (family, why) -> LOG.warnf("This node cannot serve %s addresses: %s", family, why));
    return usable;
  }
}
