package dev.portico.operator.nodeagent;

import static dev.portico.api.NodeAgentNames.AGENTS;
import static dev.portico.api.NodeAgentNames.REMOVERS;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.agent.NodeFault;
import dev.portico.api.agent.NodeReport;
import dev.portico.operator.nodeagent.rollout.AgentDaemonSets;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.NodeAgents;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.Capabilities;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HostPathVolumeSource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The operator against a real API server. The test plays the DaemonSet controller and kubelets. */
class NodeAgentIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final NodeAgents AGENT = new NodeAgents(CLUSTER);
  private static final String HERE = "nodeSelector: {test: node-agent}";
  private static final String REPLACE =
      HERE + ", mode: Replace, apiServer: 'https://192.0.2.1:6443'";
  private static final String READY = "{conditions: [{type: Ready, status: 'True'}]}";

  private static Node node(String name) {
    return Manifests.parse(
        Node.class,
        "metadata: {name: %s, labels: {test: node-agent, kubernetes.io/os: linux}}",
        name);
  }

  private static DaemonSet set(String name) {
    eventually(() -> assertThat(CLUSTER.own(DaemonSet.class, name)).isNotNull());
    return CLUSTER.own(DaemonSet.class, name);
  }

  private static Pod startPod(String name, String node, String status) {
    PodTemplateSpec template = set(name).getSpec().getTemplate();
    Pod pod =
        new PodBuilder()
            .withNewMetadataLike(template.getMetadata())
            .withNamespace(Cluster.SYSTEM)
            .withName(name + "-" + node)
            .endMetadata()
            .withNewSpecLike(template.getSpec())
            .withNodeName(node)
            .endSpec()
            .build();
    CLUSTER.apply(pod);
    RIG.setStatus(pod, status);
    return pod;
  }

  private static void endPods() {
    CLUSTER
        .client()
        .pods()
        .inNamespace(Cluster.SYSTEM)
        .withLabel(NodeAgentNames.LABEL)
        .withGracePeriod(0)
        .delete();
  }

  private static void count(int nodes) {
    DaemonSet agents = set(AGENTS);
    RIG.setStatus(
        agents,
        ("{observedGeneration: %d, desiredNumberScheduled: %2$d, updatedNumberScheduled: %2$d,"
                + " numberReady: %2$d}")
            .formatted(agents.getMetadata().getGeneration(), nodes));
  }

  private static void stopAgents() {
    eventually(
        () ->
            assertThat(AgentDaemonSets.pod(set(AGENTS)).getNodeSelector())
                .containsKey(NodeAgentNames.STOPPED_LABEL));
    endPods();
    count(0);
  }

  private static void stripFinalizer() {
    CLUSTER
        .client()
        .resource(AGENT.get())
        .patch(PatchContext.of(PatchType.JSON_MERGE), "metadata: {finalizers: null}");
  }

  @BeforeEach
  void addNodes() {
    for (String name : List.of("one", "two")) {
      CLUSTER.apply(node(name));
      RIG.setStatus(node(name), READY);
    }
  }

  @AfterEach
  void removeEverything() {
    CLUSTER.delete(node("one"), node("two"));
    endPods();
    if (AGENT.get() != null) {
      CLUSTER.delete(AGENT.get());
      if (AgentDaemonSets.pod(set(AGENTS))
          .getContainers()
          .get(0)
          .getArgs()
          .contains("--mode=replace")) {
        AGENT.confirm();
      }
      stopAgents();
      AGENT.awaitGone();
    }
    eventually(() -> assertThat(CLUSTER.own(DaemonSet.class, AGENTS)).isNull());
    assertThat(CLUSTER.own(DaemonSet.class, REMOVERS)).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "other | mode: Alongside | metadata.name must be cluster",
        "cluster | mode: Replace | mode Replace needs apiServer",
        "cluster | apiServer: 'http://192.0.2.1' | apiServer must be a URL",
        "cluster | removeKubeProxyRules: true | removeKubeProxyRules needs mode Replace"
      })
  void theApiServerRefusesWhatCannotWork(String name, String spec, String message) {
    assertThat(AGENT.tryApply(name, spec).output()).contains(message);
  }

  @Test
  void theDaemonSetHasOnlyTheRightsItNeedsAndIsKeptWithoutNeedlessWrites() {
    AGENT.apply(
        HERE + ", apiServer: 'https://[2001:db8::1]:6443', resources: {limits: {cpu: '0.5'}}");
    assertThat(AGENT.await("Ready", "RollingOut").message()).contains("nodes one, two");
    DaemonSet agents = set(AGENTS);
    Container container = AgentDaemonSets.pod(agents).getContainers().get(0);
    assertThat(agents.getMetadata().getOwnerReferences()).isEmpty();
    assertThat(container.getSecurityContext().getPrivileged()).isNull();
    assertThat(container.getSecurityContext().getCapabilities())
        .isEqualTo(new Capabilities(List.of("NET_ADMIN", "NET_RAW"), List.of("ALL")));

    startPod(AGENTS, "one", READY);
    Pod failing =
        startPod(
            AGENTS,
            "two",
            "{containerStatuses: [{name: agent, state: {waiting: {reason: ImagePullBackOff}}}]}");
    assertThat(AGENT.await("Ready", "PodFailing").message()).contains("node two cannot pull");

    Supplier<List<FaultProxy.Request>> writes =
        RIG.proxy.recording(request -> request.isWrite() && request.uri().contains("daemonsets"));
    RIG.setStatus(failing, "{containerStatuses: [], conditions: [{type: Ready, status: 'True'}]}");
    count(2);
    AGENT.await("Ready", "Ready");
    assertThat(AGENT.get().getStatus().readyNodes()).isEqualTo(2);
    assertThat(writes.get()).isEmpty();

    CLUSTER
        .kubectl("", "-n", Cluster.SYSTEM, "set", "image", "daemonset/" + AGENTS, "agent=other")
        .orThrow();
    eventually(
        () ->
            assertThat(AgentDaemonSets.pod(set(AGENTS)).getContainers())
                .containsExactly(container));
  }

  @Test
  void whatAnAgentReportsShowsUntilItsPodIsGone() {
    AGENT.apply(REPLACE);
    assertThat(AgentDaemonSets.pod(set(AGENTS)).getVolumes())
        .extracting(Volume::getHostPath)
        .contains(new HostPathVolumeSource("/proc/sys/net/netfilter", "Directory"));
    startPod(AGENTS, "one", READY);
    startPod(AGENTS, "two", READY);
    count(2);
    AGENT.await("Ready", "Ready");

    Lease warning =
        new NodeReport("one", Map.of(NodeFault.CONNTRACK_NOT_TUNED, "too small"))
            .toLease(Cluster.SYSTEM);
    CLUSTER.apply(warning);
    assertThat(AGENT.await("NodesCompatible", "ConntrackNotTuned").message())
        .contains("node one", "too small");
    AGENT.await("Ready", "Ready");
    CLUSTER.apply(
        new NodeReport("two", Map.of(NodeFault.RULES_BYPASSED, "OVN")).toLease(Cluster.SYSTEM));
    assertThat(AGENT.await("Ready", "RulesBypassed").message()).contains("node two", "OVN");

    endPods();
    AGENT.await("NodesCompatible", "NodesCompatible");
    eventually(() -> assertThat(CLUSTER.client().resource(warning).get()).isNull());
  }

  @Test
  void aPodSecurityRefusalShowsWithARemedyThatWorks() {
    String enforce = "pod-security.kubernetes.io/enforce=";
    CLUSTER
        .kubectl("", "label", "--overwrite", "namespace", Cluster.SYSTEM, enforce + "baseline")
        .orThrow();
    try {
      AGENT.apply(HERE);
      String message = AGENT.await("Ready", "PodRefused").message();
      assertThat(message).contains("violates PodSecurity", "hostNetwork");
      AGENT.follow(message);
      AGENT.apply(HERE + ", resyncSeconds: 5"); // or it would be noticed within 10 s
      AGENT.await("PodsHealthy", "PodsHealthy");
      assertThat(set(AGENTS).getMetadata().getAnnotations())
          .containsKey(NodeAgentNames.ADMITTED_ANNOTATION);
    } finally {
      CLUSTER.kubectl(
          "", "label", "--overwrite", "namespace", Cluster.SYSTEM, enforce + "privileged");
    }
  }

  @Test
  void deletionWaitsForEveryNodeAndNamesOneThatDoesNotAnswer() {
    AGENT.apply(HERE);
    startPod(AGENTS, "one", READY);
    startPod(AGENTS, "two", READY);
    count(2);
    AGENT.await("Ready", "Ready");
    RIG.setStatus(node("two"), "{conditions: [{type: Ready, status: Unknown}]}");

    CLUSTER.delete(AGENT.get());
    stopAgents();
    eventually(
        () ->
            assertThat(AgentDaemonSets.pinnedNodes(AgentDaemonSets.pod(set(REMOVERS))))
                .containsExactly("one", "two"));
    startPod(REMOVERS, "one", READY);
    eventually(
        () ->
            assertThat(AgentDaemonSets.pinnedNodes(AgentDaemonSets.pod(set(REMOVERS))))
                .containsExactly("two"));
    String message = AGENT.await("Ready", "NodeNotAnswering").message();
    assertThat(message).contains("from node two");
    AGENT.follow(message);
    AGENT.awaitGone();
  }

  @Test
  void aStrippedFinalizerLeavesReplaceForTheNextNodeAgentToAdopt() {
    AGENT.apply(REPLACE);
    AGENT.await("Ready", "RollingOut");
    DaemonSet before = set(AGENTS);
    CLUSTER.delete(AGENT.get());
    AGENT.await("Ready", "ConfirmationRequired");
    stripFinalizer();
    AGENT.awaitGone();

    AGENT.apply(HERE);
    AGENT.await("Ready", "ConfirmationRequired");
    assertThat(AGENT.get().getStatus().mode()).isEqualTo(NodeAgentSpec.Mode.REPLACE);
    assertThat(set(AGENTS).getMetadata().getUid()).isEqualTo(before.getMetadata().getUid());
    assertThat(set(AGENTS).getSpec()).isEqualTo(before.getSpec());
    AGENT.confirm();
    AGENT.await("Ready", "RollingOut");
    assertThat(AGENT.get().getStatus().mode()).isEqualTo(NodeAgentSpec.Mode.ALONGSIDE);
  }

  @Test
  @Tag("slow") // with no NodeAgent, each step waits for a sweep
  void aDeletedCrdLeavesReplaceUntilItIsConfirmedOnTheDaemonSet() {
    AGENT.apply(REPLACE);
    AGENT.await("Ready", "RollingOut");
    startPod(AGENTS, "one", READY);
    DaemonSet before = set(AGENTS);
    try {
      CLUSTER.kubectl("", "delete", "--wait=false", "crd", "nodeagents.portico.dev").orThrow();
      AGENT.await("Ready", "ConfirmationRequired");
      stripFinalizer();
      CLUSTER.kubectl("", "wait", "--for=delete", "crd/nodeagents.portico.dev").orThrow();

      String asking = "daemonset portico-agent portico.dev/confirm=";
      eventually(() -> assertThat(RIG.operator().log(asking)).isNotEmpty());
      assertThat(set(AGENTS).getSpec()).isEqualTo(before.getSpec());
      AGENT.follow(RIG.operator().log(asking).get(0));
      stopAgents();
      startPod(REMOVERS, "one", READY);
      eventually(() -> assertThat(CLUSTER.own(DaemonSet.class, AGENTS)).isNull());
    } finally {
      RIG.controlPlane.install();
    }
  }
}
