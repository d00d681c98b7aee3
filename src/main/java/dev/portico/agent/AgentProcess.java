package dev.portico.agent;

import dev.portico.agent.iptables.Iptables;
import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.iptables.RuleSyncer;
import dev.portico.agent.iptables.rules.ChainRemoval;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.RestoreScript;
import dev.portico.agent.layer2.Announcer;
import dev.portico.agent.node.ExternalIpPolicy;
import dev.portico.agent.node.NodeCaches;
import dev.portico.agent.services.ExternalIpFilter;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.ServiceProxySettings;
import dev.portico.api.NodeAgentSpec;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.watch.Watches;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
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

/** Runs one node's agent until it is stopped. Its rules stay in the kernel afterwards. */
public final class AgentProcess {
  private static final Logger LOG = Logger.getLogger(AgentProcess.class);
  private static final Duration PROBE_PERIOD = Duration.ofSeconds(2);

  /**
   * What the command line decides.
   *
   * @param backend empty to detect the one that the host uses
   * @param netfilterSysctls where /proc/sys/net/netfilter can be written
   */
  public record Setup(
      String nodeName,
      String namespace,
      ServiceProxySettings proxy,
      NodeAgentSpec.ExternalIps externalIps,
      Optional<IptablesBackend> backend,
      Duration resync,
      int healthPort,
      boolean removeKubeProxyRules,
      Path netfilterSysctls) {}

  private final Setup setup;
  private final ApiConnection api;
  private final Vertx vertx;
  private final MeterRegistry metrics;
  private final DirtyServices dirty = new DirtyServices();
  private volatile Optional<Node> lastSeenNode = Optional.empty();
  private volatile List<Cidr> confirmedPodRanges = List.of();
  private volatile boolean ready;

  public AgentProcess(Setup setup, ApiConnection api, Vertx vertx, MeterRegistry metrics) {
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
    NodeAgentSpec.Mode mode = setup.proxy().mode();
    try (Watches watches = new Watches(api, metrics, Watches.FirstList.CACHED);
        EventRecorder events = new EventRecorder(api, Clock.systemUTC())) {
      NodeCaches caches = NodeCaches.addTo(watches, setup.nodeName());
      // A Node that is deleted still has its pods, its zone and its addresses.
      caches.nodes().listen(change -> lastSeenNode = change.after().or(change::before));
      ExternalIpPolicy externalIps =
          new ExternalIpPolicy(setup.externalIps(), watches, caches, dirty::add);
      try (Announcer announcer =
          new Announcer(api, watches, caches, externalIps, metrics, setup.namespace(), mode)) {
        watches.start();
        serve(watches, caches, externalIps, new ServiceEvents(caches, events), announcer);
      }
    }
  }

  @SuppressWarnings("try") // the listener only needs closing
  private void serve(
      Watches watches,
      NodeCaches caches,
      ExternalIpFilter externalIps,
      ServiceEvents events,
      Announcer announcer)
      throws IOException, InterruptedException {
    IptablesBackend backend =
        setup.backend().isPresent() ? setup.backend().get() : IptablesBackend.ofThisHost();
    List<FamilySync> families = new ArrayList<>();
    List<Iptables> usable = usableFamilies(backend);
    for (Iptables iptables : usable) {
      families.add(new FamilySync(iptables, this::profile, events, metrics));
    }
    HealthEndpoints health =
        new HealthEndpoints(families, dirty, caches, setup.resync().multipliedBy(2), metrics);
    try (RetryingHttpListener healthPort =
            new RetryingHttpListener(
                vertx,
                RetryingHttpListener.EVERY_ADDRESS,
                setup.healthPort(),
                health::handle,
                cause -> {});
        HealthCheckPorts checks =
            new HealthCheckPorts(vertx, this::profile, health::isHealthy, events);
        BackgroundTasks tasks = new BackgroundTasks()) {
      // Syncing from an incomplete list would delete rules that are still needed.
      watches.awaitSynced();
      if (lastSeenNode.isEmpty()) {
        LOG.warnf(
            "There is no Node %s, so its zone, pod ranges and addresses are unknown. If that lasts,"
                + " check --node-name.",
            setup.nodeName());
      }
      requireOwnFamily(families);
      PodRanges podRanges = new PodRanges(caches);
      BackgroundTasks.retryUntilDone("read the node's routes", () -> confirmPodRanges(podRanges));
      checks.refreshAddresses();
      ServiceProxy proxy =
          new ServiceProxy(caches, dirty, externalIps, this::profile, families, checks, metrics);
      proxy.start();
      ready = true;
      LOG.infof(
          "Serving in %s mode with iptables-%s.",
          setup.proxy().mode().name().toLowerCase(Locale.ROOT), backend);
      announcer.start(backend, health::isHealthy);
      tasks.every(PROBE_PERIOD, "list the node's addresses", checks::refreshAddresses);
      tasks.every(PROBE_PERIOD, "read the node's routes", () -> confirmPodRanges(podRanges));
      families.forEach(family -> scheduleRuleChecks(family, backend, tasks));
      scheduleNodeChecks(new NodeChecks(setup, usable, podRanges), families, tasks);
      // The initial lists leave more garbage than an idle agent makes in hours. Free it for the
      // node.
      System.gc();
      while (true) {
        proxy.syncOnce();
      }
    } finally {
      families.forEach(FamilySync::close);
    }
  }

  private void scheduleRuleChecks(
      FamilySync family, IptablesBackend backend, BackgroundTasks tasks) {
    String rules = "the " + family.family() + " rules";
    RuleSyncer ruleSyncer = family.ruleSyncer();
    tasks.every(PROBE_PERIOD, "look for " + rules, () -> wakeIf(ruleSyncer.probe()));
    tasks.every(setup.resync(), "compare " + rules, () -> wakeIf(ruleSyncer.audit()));
    Iptables other = new Iptables(backend.other(), family.family());
    tasks.once(
        "remove old rules", () -> purge(other, "Portico's earlier", ChainRemoval::ofPortico));
    if (setup.removeKubeProxyRules()) {
      for (Iptables each : List.of(new Iptables(backend, family.family()), other)) {
        tasks.once(
            "remove kube-proxy's rules",
            () -> purge(each, "kube-proxy's", ChainRemoval::ofKubeProxy));
      }
    }
  }

  private void confirmPodRanges(PodRanges podRanges) throws IOException, InterruptedException {
    List<Cidr> ofNode =
        setup.proxy().podRanges().isEmpty() ? declaredProfile().podRanges() : List.of();
    if (podRanges.check(ofNode)) {
      confirmedPodRanges = podRanges.confirmed();
      dirty.wake();
    }
  }

  private void scheduleNodeChecks(
      NodeChecks checks, List<FamilySync> families, BackgroundTasks tasks) {
    NodeReporter reporter = new NodeReporter(api, setup.namespace());
    tasks.once("check the node", checks::run);
    tasks.every(setup.resync(), "check the node", checks::run);
    tasks.every(
        PROBE_PERIOD,
        "report on the node",
        () -> reporter.publish(checks.report(families.stream().anyMatch(FamilySync::hasServices))));
  }

  /** Without iptables for a family of the node, the agent would be ready but serve nothing. */
  private void requireOwnFamily(List<FamilySync> usable) throws IOException {
    List<IpFamily> own = profile().primaryIps().stream().map(IpAddress::family).toList();
    if (!own.isEmpty() && usable.stream().map(FamilySync::family).noneMatch(own::contains)) {
      throw new IOException(
          "iptables does not work for " + own.get(0) + ", which is this node's only family");
    }
  }

  private void wakeIf(boolean needed) {
    if (needed) {
      dirty.wake();
    }
  }

  private NodeProfile profile() {
    NodeProfile declared = declaredProfile();
    return setup.proxy().podRanges().isEmpty()
        ? declared.withPodRanges(confirmedPodRanges)
        : declared;
  }

  private NodeProfile declaredProfile() {
    return NodeProfile.of(setup.nodeName(), lastSeenNode, setup.proxy());
  }

  private static void purge(
      Iptables iptables, String whose, Function<IptablesSave, RestoreScript> purge)
      throws IOException, InterruptedException {
    if (iptables.purge(purge)) {
      LOG.infof("Removed %s rules from %s.", whose, iptables.backend().program(iptables.family()));
    }
  }

  private static List<Iptables> usableFamilies(IptablesBackend backend)
      throws IOException, InterruptedException {
    List<Iptables> usable = new ArrayList<>();
    Map<IpFamily, String> obstacles = new EnumMap<>(IpFamily.class);
    for (IpFamily family : IpFamily.values()) {
      Iptables iptables = new Iptables(backend, family);
      iptables
          .whyUnusable()
          .ifPresentOrElse(why -> obstacles.put(family, why), () -> usable.add(iptables));
    }
    if (usable.isEmpty()) {
      throw new IOException(obstacles.get(IpFamily.IPV4));
    }
    obstacles.forEach(
        (family, why) -> LOG.warnf("This node cannot serve %s addresses: %s", family, why));
    return usable;
  }
}
