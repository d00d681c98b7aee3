package dev.portico.packets;

import static dev.portico.packets.ClientLocation.CLIENT;
import static dev.portico.packets.ClientLocation.LOCAL1;
import static dev.portico.packets.ClientLocation.LOCAL2;
import static dev.portico.packets.ClientLocation.REMOTE1;
import static dev.portico.packets.ClientLocation.REMOTE2;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Reply;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The agent in its default mode, on a node where kube-proxy runs. */
class AlongsideIT {
  private final Lab lab = Lab.shared();
  private final Testbed bed = new Testbed("AlongsideIT", lab);

  @BeforeEach
  void playKubelet() {
    ProxyUnderTest.KUBE_PROXY.playKubelet(bed);
  }

  @AfterEach
  void close() {
    bed.close();
  }

  @Test
  void neitherDisturbsTheOther() {
    TestService theirs = lab.service("theirs", "").create(REMOTE1);
    TestService ours =
        new TestService(lab.cluster, "ours", TestService.Shape.loadBalancer("").forProxy("portico"))
            .create(REMOTE2);
    ProxyUnderTest.Running agent = ProxyUnderTest.startAgent(bed, LabSettings.USUAL).awaitReady();
    bed.assertNow(ours, PacketCheck.everywhere(CLIENT, "remote2 masqueraded"));
    bed.assertNow(theirs, PacketCheck.everywhere(ClientLocation.STRANGER, "untouched"));
    Flows ourFlows = new Flows(bed, ours, Protocol.UDP);
    Map<Peer.Path, Reply> ourReplies = ourFlows.replies();
    List<String> ourRules = rulesThatName("PORTICO-");

    ProxyUnderTest.KUBE_PROXY.start(bed, LabSettings.USUAL).awaitReady();
    theirs.setEndpoints(LOCAL1);
    bed.await(theirs, PacketCheck.everywhere(CLIENT, "local1 masqueraded"));
    assertThat(rulesThatName("PORTICO-")).isEqualTo(ourRules);
    assertThat(ourFlows.replies()).isEqualTo(ourReplies);
    for (int healthPort : List.of(10_256, 10_266)) {
      assertThat(
              bed.peer(CLIENT)
                  .get(ClientLocation.HOST.address(TestFamily.IPv4), healthPort, "/healthz")
                  .status())
          .isEqualTo(200);
    }

    Flows theirFlows = new Flows(bed, theirs, Protocol.UDP);
    Map<Peer.Path, Reply> theirReplies = theirFlows.replies();
    List<String> theirRules = rulesThatName("KUBE-");
    ours.setEndpoints(LOCAL2);
    ourFlows.await("local2");
    agent.process().stop();
    ProxyUnderTest.removeAgentRules(bed);

    assertThat(bed.rules("iptables")).isNotEmpty().noneMatch(line -> line.contains("PORTICO"));
    ourFlows.assertGet("untouched");
    assertThat(rulesThatName("KUBE-")).isEqualTo(theirRules);
    assertThat(theirFlows.replies()).isEqualTo(theirReplies);
  }

  /** Whoever starts last has the first jump in each built-in chain. */
  @Test
  @Tag("slow")
  void bothServeEveryCaseWhoeverStartedLast() {
    CaseTable theirs = lab.table("services");
    CaseTable ours =
        new CaseTable(
            lab.cluster,
            "services",
            shape -> shape.labels().isEmpty() ? shape.forProxy("portico") : shape);
    ProxyUnderTest.Running kubeProxy =
        ProxyUnderTest.KUBE_PROXY.start(bed, LabSettings.USUAL).awaitReady();
    ProxyUnderTest.startAgent(bed, LabSettings.USUAL).awaitReady();
    theirs.assertAll(bed, ProxyUnderTest.KUBE_PROXY);
    ours.assertAll(bed, ProxyUnderTest.AGENT_ON_NFT);

    kubeProxy.process().stop();
    bed.node.run("kube-proxy", "--cleanup");
    ProxyUnderTest.KUBE_PROXY.start(bed, LabSettings.USUAL).awaitReady();
    theirs.assertAll(bed, ProxyUnderTest.KUBE_PROXY);
    ours.assertAll(bed, ProxyUnderTest.AGENT_ON_NFT);
  }

  private List<String> rulesThatName(String prefix) {
    List<String> rules =
        bed.rules("iptables").stream().filter(line -> line.contains(prefix)).sorted().toList();
    assertThat(rules).isNotEmpty();
    return rules;
  }
}
