package dev.portico.packets;

import static dev.portico.packets.ClientLocation.CLIENT;
import static dev.portico.packets.ClientLocation.LOCAL1;
import static dev.portico.packets.ClientLocation.LOCAL2;
import static dev.portico.packets.ClientLocation.REMOTE1;
import static dev.portico.packets.ClientLocation.STRANGER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Reply;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One node moves from kube-proxy to the agent and back, under traffic. */
@Tag("slow")
class TakeOverIT {
  private static final String IPTABLES = ProxyUnderTest.KUBE_PROXY.iptables();

  private final Lab lab = Lab.shared();
  private final Testbed bed = new Testbed("TakeOverIT", lab);

  @AfterEach
  void close() {
    bed.close();
  }

  @Test
  void staleRulesLoseAndGoWhileConnectionsStay() {
    TestService steady = lab.service("steady", "").create(LOCAL1, REMOTE1);
    TestService moved = lab.service("moved", "").create(LOCAL1);
    TestService filled = lab.service("filled", "").create();
    TestService emptied = lab.service("emptied", "").create(LOCAL1);
    TestService deleted = lab.service("deleted", "").create(LOCAL1);
    addRulesOfKubeletAndANetworkPlugin();
    ProxyUnderTest.Running kubeProxy =
        ProxyUnderTest.KUBE_PROXY.start(bed, LabSettings.USUAL).awaitReady();
    List<Flows> open =
        List.of(new Flows(bed, steady, Protocol.TCP), new Flows(bed, steady, Protocol.UDP));
    List<Map<Peer.Path, Reply>> replies = open.stream().map(Flows::replies).toList();

    try (SteadyCalls calls = new SteadyCalls(bed, steady)) {
      kubeProxy.process().stop();
      moved.setEndpoints(LOCAL2);
      filled.setEndpoints(LOCAL2);
      emptied.setEndpoints();
      deleted.delete();
      ProxyUnderTest.Running agent =
          ProxyUnderTest.startAgent(bed, LabSettings.USUAL, "--mode=replace").awaitReady();
      bed.assertNow(moved, PacketCheck.everywhere(CLIENT, "local2 masqueraded"));
      bed.assertNow(filled, PacketCheck.everywhere(CLIENT, "local2 masqueraded"));
      bed.assertNow(emptied, PacketCheck.everywhere(STRANGER, "refused"));
      bed.assertNow(deleted, PacketCheck.everywhere(CLIENT, "local1 masqueraded"));

      agent.process().stop();
      agent =
          ProxyUnderTest.startAgent(
                  bed, LabSettings.USUAL, "--mode=replace", "--remove-kube-proxy-rules")
              .awaitReady();
      Cluster.eventually(
          () ->
              assertThat(kubeChains())
                  .containsExactlyInAnyOrder(
                      "KUBE-IPTABLES-HINT",
                      "KUBE-KUBELET-CANARY",
                      "KUBE-FIREWALL",
                      "KUBE-ROUTER-INPUT"));
      assertThat(bed.rules(IPTABLES))
          .contains("-A INPUT -j KUBE-ROUTER-INPUT", "-A INPUT -j KUBE-FIREWALL");
      bed.assertNow(deleted, PacketCheck.everywhere(STRANGER, "untouched"));
      bed.assertNow(emptied, PacketCheck.everywhere(STRANGER, "refused"));
      assertThat(open.stream().map(Flows::replies)).containsExactlyElementsOf(replies);

      agent.process().stop();
      ProxyUnderTest.KUBE_PROXY.start(bed, LabSettings.USUAL).awaitReady();
      ProxyUnderTest.removeAgentRules(bed);
      assertThat(calls.failures()).isEmpty();
    }

    assertThat(bed.rules(IPTABLES)).isNotEmpty().noneMatch(line -> line.contains("PORTICO"));
    assertThat(open.get(0).replies()).isEqualTo(replies.get(0));
    bed.assertNow(moved, PacketCheck.everywhere(CLIENT, "local2 masqueraded"));
  }

  private void addRulesOfKubeletAndANetworkPlugin() {
    ProxyUnderTest.KUBE_PROXY.playKubelet(bed);
    bed.iptables(
        IPTABLES,
        "-t nat -N KUBE-KUBELET-CANARY",
        "-N KUBE-FIREWALL",
        "-A INPUT -j KUBE-FIREWALL",
        "-N KUBE-ROUTER-INPUT",
        "-A INPUT -j KUBE-ROUTER-INPUT");
  }

  private Set<String> kubeChains() {
    return bed.rules(IPTABLES).stream()
        .filter(line -> line.startsWith(":KUBE-"))
        .map(line -> line.substring(1, line.indexOf(' ')))
        .collect(Collectors.toSet());
  }
}
