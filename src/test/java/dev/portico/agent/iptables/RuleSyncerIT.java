package dev.portico.agent.iptables;

import static dev.portico.agent.services.ServiceBuilding.NODE;
import static dev.portico.agent.services.ServiceBuilding.web;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.agent.iptables.rules.ChainRemoval;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.RandomServices;
import dev.portico.agent.iptables.rules.Ruleset;
import dev.portico.agent.iptables.rules.ServiceRules;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.agent.services.ServiceBuilding;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Processes;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Against the kernel, in a network namespace. */
class RuleSyncerIT {
  private static final ServiceBuilding WEB = web().endpoints("198.19.0.1");
  private static final ServiceBuilding STICKY =
      ServiceBuilding.of(
              "sticky",
              "clusterIP: 198.18.0.20, sessionAffinity: ClientIP, ports: [{name: http, port: 80}]")
          .endpoints("198.19.0.2");

  private final Network network = new Network(Processes.LOGS.resolve("rule-syncer"));
  private final NetworkHost host = network.host("node");
  private MeterRegistry metrics;
  private Iptables iptables;
  private RuleSyncer ruleSyncer;

  @AfterEach
  void close() {
    network.close();
  }

  @ParameterizedTest
  @CsvSource({"NFT,IPV4,1", "NFT,IPV6,2", "LEGACY,IPV4,3", "LEGACY,IPV6,4"})
  void afterAnyChangesTheKernelPrintsExactlyAFreshRender(
      IptablesBackend backend, IpFamily family, long seed) throws Exception {
    changeAtRandom(backend, family, seed, 10);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"NFT,IPV4,5", "NFT,IPV6,6", "LEGACY,IPV4,7", "LEGACY,IPV6,8"})
  void longSeriesOfChangesDoTheSame(IptablesBackend backend, IpFamily family, long seed)
      throws Exception {
    changeAtRandom(backend, family, seed, 80);
  }

  @ParameterizedTest
  @EnumSource
  void aFlushIsSeenByTheProbeAndAnEditByTheAudit(IptablesBackend backend) throws Exception {
    start(backend, WEB, STICKY);
    IptablesSave right = iptables.save();
    assertThat(ruleSyncer.probe()).isFalse();

    for (String flush : List.of("$T -t nat -F", "$T -F", "$T -t nat -F; $T -t nat -X")) {
      shell(flush);
      assertThat(ruleSyncer.probe()).as(flush).isTrue();
      assertThat(ruleSyncer.sync().repaired()).isTrue();
      assertThat(iptables.save()).isEqualTo(right);
    }
    for (String edit :
        List.of(
            "$T -t nat -R PORTICO-ADDRESSES 1 -j RETURN",
            "$T -t nat -D POSTROUTING 1",
            "$T -t nat -A PREROUTING -j PORTICO-SERVICES",
            "$T -N PORTICO-NET-c6")) {
      shell(edit);
      assertThat(ruleSyncer.audit()).as(edit).isTrue();
      ruleSyncer.sync();
      assertThat(iptables.save()).isEqualTo(right);
    }
    assertThat(count("portico.agent.repairs", "cause", "flush")).isEqualTo(3);
    assertThat(count("portico.agent.repairs", "cause", "edit")).isEqualTo(4);
  }

  @ParameterizedTest
  @EnumSource
  void aChangeThatMeetsAnUnnoticedFlushBlamesNoService(IptablesBackend backend) throws Exception {
    start(backend, STICKY);
    shell("$T -t nat -F; $T -t nat -X");
    want(WEB);

    assertThat(ruleSyncer.sync().refusals()).isEmpty();
    assertThat(ruleSyncer.audit()).isFalse();
    assertThat(count("portico.agent.repairs", "cause", "flush")).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void otherProgramsRulesAreNeitherDriftNorInTheWay(IptablesBackend backend) throws Exception {
    start(backend, STICKY);
    shell(
        """
        $T -N POLICY; $T -I FORWARD -j POLICY
        $T -N PORTICO-HELD; $T -I INPUT -j PORTICO-HELD
        $T -t nat -N THEIRS; $T -t nat -A THEIRS -j %s
        """
            .formatted(chainOf(STICKY)));
    assertThat(ruleSyncer.audit()).isFalse();

    ruleSyncer.setDesired(STICKY.key(), ServiceRules.NONE);
    ruleSyncer.sync();
    assertThat(ruleSyncer.audit()).isFalse();
    assertThat(iptables.save().chains(IptablesTable.NAT)).containsEntry(chainOf(STICKY), List.of());
    assertThat(iptables.save().chains(IptablesTable.FILTER).get("FORWARD")).startsWith("-j POLICY");

    assertThat(iptables.purge(ChainRemoval::ofPortico)).isTrue();
    assertThat(shell("$T-save").lines().filter(line -> line.startsWith("-A")))
        .containsExactlyInAnyOrder(
            "-A INPUT -j PORTICO-HELD", "-A FORWARD -j POLICY", "-A THEIRS -j " + chainOf(STICKY));
  }

  @ParameterizedTest
  @EnumSource
  void affinityOutlivesAChangeOfEndpointsAndARestart(IptablesBackend backend) throws Exception {
    start(backend, STICKY);
    String list = shell("ls /proc/net/xt_recent/*").strip();
    shell("echo +198.51.100.7 > " + list);

    want(STICKY.endpoints("198.19.0.3"));
    ruleSyncer.sync();
    start(backend, STICKY.endpoints("198.19.0.4"), WEB);
    assertThat(shell("cat " + list)).contains("src=198.51.100.7");
  }

  @ParameterizedTest
  @EnumSource
  void aServiceThatTheKernelRefusesIsLeftOutAloneUntilItIsAccepted(IptablesBackend backend)
      throws Exception {
    start(backend, WEB);
    // The kernel allows no DNAT in a chain that POSTROUTING leads to.
    shell(
        "$T -t nat -N THEIRS; $T -t nat -N $1; $T -t nat -A THEIRS -j $1; $T -t nat -A POSTROUTING -j THEIRS"
            .replace("$1", chainOf(STICKY)));
    ServiceBuilding late =
        ServiceBuilding.of("late", "clusterIP: 198.18.0.30, ports: [{name: http, port: 80}]")
            .endpoints("198.19.0.9");

    assertThat(start(backend, WEB, STICKY, late).refusals()).containsOnlyKeys(STICKY.key());
    assertThat(shell("$T-save")).contains("shop/web", "shop/late").doesNotContain("shop/sticky");
    assertThat(metrics.get("portico.agent.refused.services").gauge().value()).isOne();

    want(STICKY.endpoints("198.19.0.3"));
    want(web().endpoints("198.19.0.8"));
    assertThat(ruleSyncer.sync().refusals()).containsOnlyKeys(STICKY.key());
    assertThat(shell("$T-save")).contains("198.19.0.8:8080");

    shell("$T -t nat -F THEIRS");
    assertThat(ruleSyncer.audit()).isTrue();
    assertThat(ruleSyncer.sync().synced()).contains(STICKY.key());
    assertThat(ruleSyncer.isRefused(STICKY.key())).isFalse();
    assertThat(shell("$T-save")).contains("198.19.0.3:8080");
  }

  @Test
  void aRestartWithARefusedServiceNeverWithdrawsAnother(@TempDir Path directory) throws Exception {
    start(IptablesBackend.NFT, WEB);
    Path gaps = directory.resolve("gaps");
    String script =
        """
        case $0 in *-restore) ;; *) exec $0 "$@";; esac
        rules=$(cat)
        case $rules in *shop/sticky*) exit 1;; esac
        echo "$rules" | $0 "$@" || exit
        ${0%%restore}save | grep -q shop/web || touch %s
        """;
    iptables =
        new Iptables(
            IptablesBackend.NFT,
            IpFamily.IPV4,
            host.command(List.of("sh", "-c", script.formatted(gaps))));
    restart(NODE);
    want(web().endpoints("198.19.0.8"));
    want(STICKY);

    assertThat(ruleSyncer.sync().refusals()).containsOnlyKeys(STICKY.key());
    assertThat(shell("$T-save")).contains("198.19.0.8:8080");
    assertThat(gaps).doesNotExist();
  }

  @Test
  void whenEveryRestoreFailsNoServiceIsBlamedAndNoChangeIsLost(@TempDir Path directory)
      throws Exception {
    Path broken = directory.resolve("broken");
    String script = "case $0 in *-restore) [ ! -e %s ] || exit 1;; esac; exec $0 \"$@\"";
    iptables =
        new Iptables(
            IptablesBackend.NFT,
            IpFamily.IPV4,
            host.command(List.of("sh", "-c", script.formatted(broken))));
    restart(NODE);
    want(WEB);
    ruleSyncer.sync();

    Files.createFile(broken);
    want(web().endpoints("198.19.0.8"));
    want(STICKY);
    assertThatThrownBy(ruleSyncer::sync).isInstanceOf(IOException.class);
    assertThat(shell("$T-save")).contains("198.19.0.1:8080");

    Files.delete(broken);
    assertThat(ruleSyncer.sync())
        .isEqualTo(new RuleSyncer.Outcome(Set.of(WEB.key(), STICKY.key()), Map.of(), false));
    assertThat(shell("$T-save")).contains("198.19.0.8:8080", "shop/sticky");
  }

  @ParameterizedTest
  @EnumSource
  void kubeProxysChainsAreOutrankedAndGoButNotKubeletsNorThoseThatAPluginUses(
      IptablesBackend backend) throws Exception {
    start(backend);
    shell(
        """
        for c in SERVICES SVC-ABCDEFGHIJKLMNOP MARK-MASQ POSTROUTING; do $T -t nat -N KUBE-$c; done
        for c in FIREWALL KUBELET-CANARY ROUTER-INPUT FORWARD; do $T -N KUBE-$c; done
        $T -t mangle -N KUBE-PROXY-CANARY
        $T -t nat -I OUTPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
        $T -t nat -A KUBE-SERVICES -j KUBE-SVC-ABCDEFGHIJKLMNOP
        $T -t nat -A POSTROUTING -j KUBE-POSTROUTING
        $T -t nat -N CNI-DN; $T -t nat -A CNI-DN -j KUBE-MARK-MASQ
        """);
    assertThat(ruleSyncer.audit()).isTrue();
    ruleSyncer.sync();
    assertThat(iptables.save().chains(IptablesTable.NAT).get("OUTPUT"))
        .hasSize(2)
        .startsWith("-j PORTICO-SERVICES");

    iptables.purge(ChainRemoval::ofKubeProxy);
    assertThat(shell("$T-save | grep -o '^:KUBE-[^ ]*' | cut -c7-").lines())
        .containsExactlyInAnyOrder(
            "FIREWALL", "KUBELET-CANARY", "ROUTER-INPUT", "MARK-MASQ", "POSTROUTING");

    shell("$T -t nat -F CNI-DN");
    iptables.purge(ChainRemoval::ofKubeProxy);
    assertThat(shell("$T-save -t nat")).doesNotContain("KUBE-");
    assertThat(ruleSyncer.audit()).isFalse();
  }

  private void changeAtRandom(IptablesBackend backend, IpFamily family, long seed, int steps)
      throws Exception {
    RandomServices random = new RandomServices(seed, family);
    iptables = new Iptables(backend, family, host.command(List.of()));
    NodeProfile node = random.node();
    restart(node);
    Map<ObjectKey, List<PortPlan>> all = new HashMap<>();
    for (int step = 1; step <= steps; step++) {
      Map<ObjectKey, List<PortPlan>> changes = random.changes(120);
      all.putAll(changes);
      if (step % 4 == 0) {
        node = random.node();
        restart(node);
      }
      want(step % 4 == 0 ? all : changes, node);
      ruleSyncer.sync();

      assertThat(count("portico.agent.restore.failures", "cause", "error")).isZero();
      IptablesSave saved = iptables.save();
      Ruleset fresh = RandomServices.fresh(family, node, all);
      for (IptablesTable table : IptablesTable.USED) {
        Map<String, List<String>> ours = new HashMap<>(saved.chains(table));
        ours.keySet().removeIf(chain -> !BaseChains.owns(chain));
        assertThat(ours.keySet()).isEqualTo(fresh.content(table).keySet());
        ours.forEach(
            (chain, rules) -> assertThat(rules).isEqualTo(fresh.content(table).get(chain)));
      }
    }
    assertThat(ruleSyncer.audit()).isFalse();

    restart(node);
    want(all, node);
    ruleSyncer.sync();
    assertThat(count("portico.agent.restored.chains")).as("written by a restart").isZero();
  }

  private RuleSyncer.Outcome start(IptablesBackend backend, ServiceBuilding... services)
      throws Exception {
    iptables = new Iptables(backend, IpFamily.IPV4, host.command(List.of()));
    restart(NODE);
    Stream.of(services).forEach(this::want);
    return ruleSyncer.sync();
  }

  private void restart(NodeProfile node) {
    metrics = new SimpleMeterRegistry();
    ruleSyncer = new RuleSyncer(iptables, metrics);
    ruleSyncer.setBaseChains(node, true);
  }

  private void want(ServiceBuilding service) {
    want(Map.of(service.key(), service.plan()), NODE);
  }

  private void want(Map<ObjectKey, List<PortPlan>> services, NodeProfile node) {
    services.forEach((key, ports) -> ruleSyncer.setDesired(key, ServiceRules.of(ports, node)));
  }

  private static String chainOf(ServiceBuilding service) {
    String jump = ServiceRules.of(service.plan(), NODE).describe(IptablesTable.NAT).get(0);
    return jump.substring(jump.lastIndexOf(' ') + 1);
  }

  private String shell(String script) {
    return host.shell(script.replace("$T", iptables.backend().program(IpFamily.IPV4)));
  }

  private double count(String name, String... tags) {
    return metrics.get(name).tags(tags).counter().count();
  }
}
