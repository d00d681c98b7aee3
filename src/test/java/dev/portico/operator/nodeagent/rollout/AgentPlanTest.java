package dev.portico.operator.nodeagent.rollout;

import static dev.portico.api.NodeAgentNames.ABANDON_ANNOTATION;
import static dev.portico.api.NodeAgentNames.CONFIRM_ANNOTATION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.Taint;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AgentPlanTest {
  private static final String REPLACE = "mode: Replace, apiServer: 'https://192.0.2.1:6443'";
  private static final String MAIN_POOL = "nodeSelector: {pool: main}";

  private static void assertHeld(SimulatedNodes world) {
    world.settle();
    assertThat(world.serving()).containsExactly("a", "b", "c");
    assertThat(world.withRules).containsExactly("a", "b", "c");
    assertThat(world.flags()).contains("--mode=replace", "--api-server=https://192.0.2.1:6443");
    assertThat(world.problems())
        .extracting(Problem::reason)
        .containsExactly("ConfirmationRequired");
  }

  private static void assertGone(SimulatedNodes world, String... nodesWithRules) {
    world.settle();
    assertThat(Arrays.asList(world.resource, world.agents, world.removers)).containsOnlyNulls();
    assertThat(world.withRules).containsExactly(nodesWithRules);
  }

  @Test
  void everySettingReachesTheAgent() {
    SimulatedNodes world =
        new SimulatedNodes(
            REPLACE
                + ", externalIPs: All, iptables: NFT, resyncSeconds: 7, masqueradeAll: true,"
                + " podCIDRs: [198.19.0.0/16, '2001:db8::/56'], nodePortAddresses: [primary],"
                + " removeKubeProxyRules: true");
    assertThat(world.flags())
        .containsExactly(
            "agent",
            "--mode=replace",
            "--api-server=https://192.0.2.1:6443",
            "--external-ips=all",
            "--iptables=nft",
            "--resync-seconds=7",
            "--pod-cidr=198.19.0.0/16",
            "--pod-cidr=2001:db8::/56",
            "--node-port-addresses=primary",
            "--netfilter-sysctls=/host/netfilter",
            "--masquerade-all",
            "--remove-kube-proxy-rules");
    assertThat(world.condition("Ready").holds()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "podCIDRs: [198.19.0.0/16, 198.19.0.0/33] | spec.podCIDRs[1]",
        "nodePortAddresses: [primary, 192.0.2.0/24] | spec.nodePortAddresses[0]",
        "nodeSelector: {portico.dev/agent-stopped: x} | spec.nodeSelector"
      })
  void aBadSettingLeavesTheAgentsAloneAndDoesNotHinderDeletion(String setting, String field) {
    SimulatedNodes world = new SimulatedNodes("");
    world.edit(setting);
    world.settle();
    assertThat(world.agents.getMetadata().getGeneration()).isEqualTo(1);
    assertThat(world.condition("Accepted").message()).contains(field);
    world.delete();
    assertGone(world);
  }

  @Test
  void kubeProxysRulesStayWhileItRuns() {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.kubeProxyPods.add(new ObjectKey("kube-system", "kube-proxy-x"));
    world.edit(REPLACE + ", removeKubeProxyRules: true");
    world.settle();
    assertThat(world.flags()).isNotEmpty().doesNotContain("--remove-kube-proxy-rules");
    assertThat(world.condition("Ready").message()).contains("kube-system/kube-proxy-x");
    world.kubeProxyPods.clear();
    world.settle();
    assertThat(world.flags()).contains("--remove-kube-proxy-rules");
  }

  @Test
  void aModeChangeWaitsForAConfirmationThatServesOnce() {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.edit("mode: Alongside");
    assertHeld(world);
    world.annotate(CONFIRM_ANNOTATION, "true");
    assertHeld(world);
    world.confirm();
    world.settle();
    assertThat(world.flags()).contains("--mode=alongside");

    world.edit(REPLACE);
    world.settle();
    world.edit("mode: Alongside");
    assertHeld(world);
    world.delete();
    assertHeld(world);
    world.confirm();
    assertGone(world);
  }

  @Test
  void deletingTheDaemonSetIsNoWayOutOfReplace() {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.edit("mode: Alongside");
    world.agents = null;
    assertHeld(world);
    world.delete();
    world.agents = null;
    assertHeld(world);
  }

  @ParameterizedTest
  @ValueSource(strings = {REPLACE + ", " + MAIN_POOL, MAIN_POOL})
  void norIsItAWayToDropNodes(String narrower) {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.edit(narrower);
    assertHeld(world);

    world.agents = null;
    world.runPods();
    world.runPods();
    world.operate();
    world.operate(); // before any pod is back
    assertHeld(world);

    world.confirm();
    world.settle();
    assertThat(world.withRules).containsExactly("a", "b");
  }

  @Test
  void anInvalidSpecAndADeletedDaemonSetAreNoWayOutEither() {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.edit(REPLACE + ", podCIDRs: [198.19.0.0/33]");
    world.agents = null;
    world.delete();
    world.settle();
    assertThat(world.resource).isNotNull();
    assertThat(world.problems()).extracting(Problem::reason).contains("InvalidSetting");

    world.edit(REPLACE);
    assertHeld(world);
  }

  @Test
  void aDaemonSetThatIsDeletedWithTheNodeAgentStillLeavesNoRule() {
    SimulatedNodes world = new SimulatedNodes("");
    world.agents = null;
    world.runPods();
    world.runPods();
    world.delete();
    assertGone(world);
  }

  @Test
  void agentsInReplaceOutliveTheirNodeAgentAndAreAdoptedByTheNext() {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.resource = null;
    assertHeld(world);
    assertThat(world.problems().get(0).message()).contains("daemonset portico-agent");
    String first = AgentPlan.of(world.snapshot()).confirmation().orElseThrow().answer();

    world.create("mode: Alongside");
    assertHeld(world);
    world.resource = null;
    world.annotate(CONFIRM_ANNOTATION, first);
    assertHeld(world);
    world.confirm();
    assertGone(world);
  }

  @Test
  void agentsAlongsideNeedNoConfirmationToGo() {
    SimulatedNodes world = new SimulatedNodes("");
    world.edit(MAIN_POOL);
    world.settle();
    assertThat(world.withRules).containsExactly("a", "b");
    assertThat(world.removers).isNull();
    world.resource = null;
    assertGone(world);
  }

  @ParameterizedTest
  @ValueSource(strings = {MAIN_POOL, "tolerations: [{key: other, operator: Exists}]"})
  void narrowingReplaceWaitsForAConfirmation(String placement) {
    SimulatedNodes world = new SimulatedNodes(REPLACE);
    world.nodes.get("c").getSpec().setTaints(List.of(new Taint("NoSchedule", "gpu", null, "")));
    world.edit(REPLACE + ", " + placement);
    assertHeld(world);
    assertThat(world.condition("Confirmed").message()).contains("node c,");
    world.confirm();
    world.settle();
    assertThat(world.withRules).containsExactly("a", "b");
    assertThat(world.condition("Ready").holds()).isTrue();
  }

  @Test
  void aRelabelledNodeKeepsItsRulesAloudAndEachTimeNeedsAnotherConfirmation() {
    SimulatedNodes world = new SimulatedNodes(REPLACE + ", " + MAIN_POOL);
    for (int time = 0; time < 2; time++) {
      world.label("b", "edge");
      world.settle();
      assertThat(world.withRules).containsExactly("a", "b");
      assertThat(world.condition("OldRulesRemoved").message()).contains("on node b");
      world.confirm();
      world.settle();
      assertThat(world.withRules).containsExactly("a");
      world.label("b", "main");
      world.settle();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"returns", "is deleted", "is abandoned"})
  void deletionWaitsForASilentNodeUntilIt(String outcome) {
    SimulatedNodes world = new SimulatedNodes("");
    world.setAnswering("b", false);
    world.delete();
    world.settle();
    assertThat(world.withRules).containsExactly("b");
    assertThat(world.condition("Ready").reason()).isEqualTo("NodeNotAnswering");
    assertThat(world.condition("Ready").message()).contains(ABANDON_ANNOTATION + "=b`");
    switch (outcome) {
      case "returns" -> world.setAnswering("b", true);
      case "is deleted" -> world.nodes.remove("b");
      default -> world.annotate(ABANDON_ANNOTATION, "x, b");
    }
    assertGone(world, outcome.equals("returns") ? new String[0] : new String[] {"b"});
  }

  /** Half-finished passes included. No step here confirms anything, but an old answer is about. */
  @Test
  void noSeriesOfAccidentsTakesRulesFromReplace() {
    for (int seed = 0; seed < 50; seed++) {
      SimulatedNodes world = new SimulatedNodes(REPLACE);
      world.edit("mode: Alongside");
      String old = world.confirm();
      world.settle();
      world.edit(REPLACE);
      world.settle();
      Random random = new Random(seed);
      for (int step = 0; step < 25; step++) {
        accident(world, random, List.of(REPLACE, REPLACE + ", " + MAIN_POOL, "", MAIN_POOL));
        world.annotate(CONFIRM_ANNOTATION, old);
        assertThat(world.withRules).as("seed %d", seed).containsExactly("a", "b", "c");
        assertThat(world.flags()).as("seed %d", seed).contains("--mode=replace");
      }
    }
  }

  @Test
  void afterAnySeriesOfAccidentsDeletionLeavesNoRule() {
    for (int seed = 0; seed < 50; seed++) {
      SimulatedNodes world = new SimulatedNodes("");
      Random random = new Random(seed);
      for (int step = 0; step < 25; step++) {
        accident(world, random, List.of("", MAIN_POOL, "nodeSelector: {pool: edge}"));
      }
      world.nodes.keySet().stream().toList().forEach(name -> world.setAnswering(name, true));
      world.settle();
      assertThat(world.withRules).as("seed %d", seed).containsExactlyElementsOf(world.serving());
      if (world.resource != null) {
        world.delete();
      }
      assertGone(world);
    }
  }

  private static void accident(SimulatedNodes world, Random random, List<String> specs) {
    String node = List.of("a", "b", "c").get(random.nextInt(3));
    String spec = specs.get(random.nextInt(specs.size()));
    switch (random.nextInt(8)) {
      case 0 -> world.label(node, random.nextBoolean() ? "main" : "edge");
      case 1 -> world.setAnswering(node, random.nextBoolean());
      case 2 -> world.resource = null;
      case 3 -> world.create(spec);
      case 4 -> Optional.ofNullable(world.resource).ifPresent(found -> world.delete());
      case 5 -> Optional.ofNullable(world.resource).ifPresent(found -> world.edit(spec));
      default -> world.runPods();
    }
    world.operate();
    if (random.nextBoolean()) {
      world.runPods();
    }
  }
}
