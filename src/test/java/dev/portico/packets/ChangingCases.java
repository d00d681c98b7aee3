package dev.portico.packets;

import static dev.portico.packets.ClientLocation.CLIENT;
import static dev.portico.packets.ClientLocation.LOCAL1;
import static dev.portico.packets.ClientLocation.LOCAL2;
import static dev.portico.packets.ClientLocation.POD;
import static dev.portico.packets.ClientLocation.REMOTE1;
import static dev.portico.packets.ClientLocation.REMOTE2;
import static dev.portico.packets.PacketTarget.CLUSTER_IP;
import static dev.portico.packets.PacketTarget.EXTERNAL_IP;
import static dev.portico.packets.PacketTarget.HEALTH_CHECK;
import static dev.portico.packets.PacketTarget.LOAD_BALANCER;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.Manifests;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Reply;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What happens to traffic while Services, the node, the API server and the proxy itself change. */
abstract class ChangingCases extends SteadyCases {
  private static final Duration A_WHILE = Duration.ofSeconds(1);
  private static final String AFFINITY = "sessionAffinity: ClientIP";

  ChangingCases(ProxyUnderTest proxy) {
    super(proxy);
  }

  @Test
  void udpFlowsFollowAReplacedEndpointWhileTcpConnectionsStay() {
    TestService service = serving("replaced", "", LOCAL1);
    Flows udp = flowing(service, Protocol.UDP, LOCAL1);
    Flows tcp = flowing(service, Protocol.TCP, LOCAL1);

    service.setEndpoints(REMOTE1);

    udp.await("remote1");
    tcp.assertGet("local1");
  }

  @Test
  void udpFlowsStayWithAnEndpointThatStillServes() {
    TestService service = serving("draining", "", LOCAL1);
    Flows udp = flowing(service, Protocol.UDP, LOCAL1);
    Map<Peer.Path, Reply> before = udp.replies();

    service.setEndpoints(Map.of(LOCAL1, terminating(), LOCAL2, new Endpoint()));

    awaitServing(service, LOCAL2);
    Cluster.steadily(A_WHILE, () -> assertThat(udp.replies()).isEqualTo(before));
  }

  @Test
  void udpFlowsEndAtZeroEndpointsAndResume() {
    TestService service = serving("zero", "", LOCAL1);
    Flows udp = flowing(service, Protocol.UDP, LOCAL1);

    service.setEndpoints();
    bed.await(service, PacketCheck.everywhere(CLIENT, "refused"));
    udp.await(proxy.choose("refused", "local1"));

    service.setEndpoints(LOCAL2);
    udp.await("local2");
  }

  @Test
  void udpFlowsEndWithTheirService() {
    TestService service = serving("deleted", "", LOCAL1);
    Flows udp = flowing(service, Protocol.UDP, LOCAL1);

    service.delete();

    bed.await(service, PacketCheck.everywhere(CLIENT, "untouched"));
    udp.await(proxy.choose("untouched", "local1"));
  }

  @Test
  void udpFlowsThatBeganBeforeTheirServiceReachIt() {
    TestService service = lab.service("late", "");
    Flows udp = new Flows(bed, service, Protocol.UDP);
    udp.assertGet("untouched");

    createLate(service);

    udp.await("remote1");
  }

  /**
   * The node tracks such an answer as a new flow, and takes the client's packets for its replies.
   */
  @Test
  void anAnswerThatWasOnItsWayDoesNotKeepAFlowFromItsNewService() {
    TestService service = lab.service("overtaken", "");
    Flows udp = new Flows(bed, service, Protocol.UDP);
    Collection<Reply> answers = udp.replies().values();

    createLate(service);
    ParallelChecks.run(
        answers.stream()
            .<Runnable>map(answer -> () -> bed.answerLate((Reply.Arrived) answer))
            .toList());

    udp.replies(); // the late answers themselves
    udp.await(proxy.choose("remote1", "untouched"));
  }

  @Test
  void aServiceThatIsGivenToAnotherProxyIsLeftAloneUntilItReturns() {
    TestService service = serving("handed-over", "", LOCAL1);

    service.patch("metadata: {labels: {" + TestService.PROXY_NAME + ": other}}");
    bed.await(service, PacketCheck.everywhere(CLIENT, "untouched"));

    service.patch("metadata: {labels: {" + TestService.PROXY_NAME + ": portico}}");
    awaitEarlierChanges();
    bed.assertNow(
        service, PacketCheck.everywhere(CLIENT, proxy.choose("local1 masqueraded", "untouched")));

    service.patch("metadata: {labels: {" + TestService.PROXY_NAME + ": null}}");
    awaitServing(service, LOCAL1);
  }

  @Test
  void affinityOutlastsNewEndpointsButNotItsOwn() {
    TestService service = serving("affinity", AFFINITY, LOCAL1);

    service.setEndpoints(LOCAL1, LOCAL2, REMOTE1);
    awaitEarlierChanges();
    bed.assertNow(service, PacketCheck.everywhere(CLIENT, "local1 masqueraded"));

    service.setEndpoints(REMOTE1);
    awaitServing(service, REMOTE1);
  }

  @Test
  void affinityExpires() {
    TestService service =
        serving(
            "expiring",
            AFFINITY + ", sessionAffinityConfig: {clientIP: {timeoutSeconds: 1}}",
            LOCAL1);
    service.setEndpoints(LOCAL1, LOCAL2, REMOTE1, REMOTE2);

    List<Runnable> clients = new ArrayList<>();
    for (TestFamily family : TestFamily.values()) {
      Peer.Path path =
          bed.path(CLIENT, service, CLUSTER_IP, TestService.PORT, Protocol.TCP, family);
      clients.add(
          () ->
              Awaitility.await()
                  .pollInterval(Duration.ofMillis(1300))
                  .atMost(Duration.ofMinutes(1))
                  .until(
                      () -> bed.peer(CLIENT).sample(path, Testbed.TIMEOUT, 1).get(0),
                      reply ->
                          reply instanceof Reply.Arrived arrived
                              && !LOCAL1.has(arrived.at().getAddress())));
    }
    ParallelChecks.run(clients);
  }

  @Test
  void theHealthCheckFollowsReadyLocalEndpointsAndClosesQuietly() {
    TestService service =
        lab.service("health", "externalTrafficPolicy: Local").create(LOCAL1, REMOTE1);
    bed.await(service, PacketCheck.of(CLIENT, "200 1", HEALTH_CHECK));

    service.setEndpoints(Map.of(LOCAL1, terminating(), REMOTE1, new Endpoint()));
    bed.await(
        service,
        PacketCheck.of(CLIENT, "503 0", HEALTH_CHECK),
        PacketCheck.of(CLIENT, "local1 kept", LOAD_BALANCER));

    int logged = running.process().log().size();
    service.delete();
    for (TestFamily family : TestFamily.values()) {
      Peer.Path path =
          new Peer.Path(
              Protocol.TCP,
              CLIENT.address(family),
              service.address(HEALTH_CHECK, family),
              service.port(HEALTH_CHECK, TestService.PORT));
      Cluster.eventually(
          () ->
              assertThat(bed.peer(CLIENT).sample(path, Testbed.SILENCE, 1))
                  .containsExactly(Reply.REFUSED));
    }
    awaitEarlierChanges();
    assertThat(
            running.process().log().stream()
                .skip(logged)
                .anyMatch(line -> line.matches("E\\d{4} .*|.*\\b(ERROR|WARN)\\b.*")))
        .as("an error in %s", running.process().log())
        .isEqualTo(proxy.choose(false, true));
  }

  @Test
  void hintsFollowTheNodeToAnotherZone() {
    TestService service =
        lab.service("moving", "")
            .create(
                Map.of(
                    LOCAL1,
                    endpoint("hints: {forZones: [{name: here}]}"),
                    REMOTE1,
                    endpoint("hints: {forZones: [{name: there}]}")));
    awaitServing(service, LOCAL1);
    try {
      lab.patchNode("metadata: {labels: {topology.kubernetes.io/zone: there}}");
      awaitServing(service, REMOTE1);
    } finally {
      lab.patchNode("metadata: {labels: {topology.kubernetes.io/zone: here}}");
    }
    awaitServing(service, LOCAL1);
  }

  @Test
  void aNodeThatIsAboutToBeDeletedIsUnhealthyButAlive() {
    assertThat(health("/healthz")).isEqualTo("200 healthy=true nodeEligible=true");
    try {
      lab.patchNode("spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}");
      Cluster.eventually(
          () -> assertThat(health("/healthz")).matches("503 healthy=\\w+ nodeEligible=false"));
      assertThat(health("/livez")).isEqualTo("200 healthy=true nodeEligible=");
    } finally {
      lab.patchNode("spec: {taints: null}");
    }
    Cluster.eventually(() -> assertThat(health("/healthz")).startsWith("200"));
  }

  @Test
  void externalTrafficAndHealthChecksPassAFirewallThatDropsByDefault() {
    TestService forwarded = serving("forwarded", "", REMOTE1);
    TestService checked = lab.service("checked", "externalTrafficPolicy: Local").create(LOCAL1);
    bed.await(checked, PacketCheck.of(CLIENT, "200 1", HEALTH_CHECK));
    String input =
        " INPUT -p tcp --dport " + checked.port(HEALTH_CHECK, TestService.PORT) + " -j DROP";

    bed.iptables(proxy.iptables(), "-P FORWARD DROP", "-A" + input);
    try {
      bed.assertNow(forwarded, PacketCheck.everywhere(CLIENT, "remote1 masqueraded"));
      bed.assertNow(checked, PacketCheck.of(CLIENT, "200 1", HEALTH_CHECK));
    } finally {
      bed.iptables(proxy.iptables(), "-P FORWARD ACCEPT", "-D" + input);
    }
  }

  /** Such a packet is for the node itself, and so takes other chains than a forwarded one. */
  @Test
  void anAddressThatTheNodeHoldsIsServedAndGuarded() {
    TestService service =
        serving(
            "held",
            "loadBalancerSourceRanges: [192.0.2.50/32, 192.0.2.11/32, '2001:db8:1::50/128',"
                + " '2001:db8:1::11/128']",
            REMOTE1);
    for (TestFamily family : TestFamily.values()) {
      for (PacketTarget target : List.of(LOAD_BALANCER, EXTERNAL_IP)) {
        bed.node.addAddresses("lo", service.address(target, family) + family.choose("/32", "/128"));
        bed.peer(ClientLocation.NODE).listen(service.address(target, family), TestService.PORT);
      }
      // The node calls an address of its own from that address, and a range covers the node.
      String held = service.address(LOAD_BALANCER, family);
      assertThat(
              bed.peer(ClientLocation.NODE)
                  .sample(
                      new Peer.Path(Protocol.TCP, held, held, TestService.PORT),
                      Testbed.TIMEOUT,
                      1))
          .singleElement()
          .matches(
              reply ->
                  reply instanceof Reply.Arrived arrived && REMOTE1.has(arrived.at().getAddress()));
    }
    bed.assertNow(
        service,
        PacketCheck.everywhere(CLIENT, "remote1 masqueraded"),
        PacketCheck.of(ClientLocation.STRANGER, "dropped", LOAD_BALANCER));

    service.setEndpoints();
    bed.await(service, PacketCheck.everywhere(CLIENT, "refused"));
  }

  @Test
  void anExternalIpDoesNotOpenAGuardedLoadBalancerIp() {
    TestService service =
        serving("twice", "loadBalancerSourceRanges: [192.0.2.50/32, '2001:db8:1::50/128']", LOCAL1);

    service.patch(
        "spec: {externalIPs: ['%s', '%s']}"
            .formatted(
                service.address(LOAD_BALANCER, TestFamily.IPv4),
                service.address(LOAD_BALANCER, TestFamily.IPv6)));

    bed.await(service, PacketCheck.of(CLIENT, "untouched", EXTERNAL_IP));
    bed.assertNow(
        service,
        PacketCheck.of(CLIENT, "local1 masqueraded", LOAD_BALANCER),
        PacketCheck.of(
            ClientLocation.STRANGER, proxy.choose("dropped", "local1 masqueraded"), LOAD_BALANCER));
  }

  @Test
  void aRestartDropsNothingAndCatchesUp() {
    TestService steady = lab.service("steady", "").create(LOCAL1, LOCAL2, REMOTE1, REMOTE2);
    TestService sticky = serving("sticky", AFFINITY, LOCAL1);
    sticky.setEndpoints(LOCAL1, LOCAL2, REMOTE1, REMOTE2);
    TestService moved = serving("moved", "", LOCAL1);
    TestService deleted = serving("gone", "", LOCAL1);
    Flows tcp = new Flows(bed, steady, Protocol.TCP);
    Flows udp = new Flows(bed, steady, Protocol.UDP);
    Map<Peer.Path, Reply> connections = tcp.replies();
    Map<Peer.Path, Reply> flows = udp.replies();
    assertThat(List.of(connections, flows))
        .allSatisfy(
            replies -> assertThat(replies.values()).hasOnlyElementsOfType(Reply.Arrived.class));
    Flows stale = flowing(moved, Protocol.UDP, LOCAL1);
    Flows orphaned = flowing(deleted, Protocol.UDP, LOCAL1);

    try (SteadyCalls calls = new SteadyCalls(bed, steady)) {
      running.process().stop();
      moved.setEndpoints(LOCAL2);
      deleted.delete();
      running = proxy.start(bed, LabSettings.USUAL).awaitReady();
      stale.await("local2");
      assertThat(calls.failures()).isEmpty();
    }

    bed.assertNow(deleted, PacketCheck.everywhere(ClientLocation.STRANGER, "untouched"));
    orphaned.await(proxy.choose("untouched", "local1"));
    assertThat(tcp.replies()).isEqualTo(connections);
    assertThat(udp.replies()).isEqualTo(flows);
    bed.assertNow(sticky, PacketCheck.everywhere(CLIENT, "local1 masqueraded"));
  }

  @Test
  void anApiOutageLeavesTheRulesAsTheyAre() {
    TestService service = serving("outage", "", LOCAL1);
    List<String> rules = bed.rules(proxy.iptables());

    bed.api.cut();
    try {
      service.setEndpoints(REMOTE1);
      Cluster.steadily(
          A_WHILE, () -> bed.assertNow(service, PacketCheck.of(POD, "local1 kept", CLUSTER_IP)));
      assertThat(health("/healthz")).startsWith("200");
      assertThat(bed.rules(proxy.iptables())).containsExactlyInAnyOrderElementsOf(rules);
    } finally {
      bed.api.restore();
    }

    awaitServing(service, REMOTE1);
  }

  @Test
  @Tag("slow")
  void aCrashDuringAnApiOutageLeavesTheRulesAsTheyAre() {
    TestService service = serving("crash", "", LOCAL1);
    List<String> rules = bed.rules(proxy.iptables());

    bed.api.cut();
    try (SteadyCalls calls = new SteadyCalls(bed, service)) {
      running.process().close();
      running = proxy.start(bed, LabSettings.USUAL);
      Cluster.eventually(
          () -> assertThat(running.process().log()).anyMatch(line -> line.contains("refused")));
      Cluster.steadily(Duration.ofSeconds(5), () -> assertThat(calls.failures()).isEmpty());
      assertThat(bed.rules(proxy.iptables())).containsExactlyInAnyOrderElementsOf(rules);
    } finally {
      bed.api.restore();
    }

    running.awaitReady();
    service.setEndpoints(REMOTE1);
    awaitServing(service, REMOTE1);
  }

  @Test
  void strictSettingsReplaceTheUsualRules() {
    assertAfterRestart(LabSettings.STRICT, "strict");
  }

  @Test
  @Tag("slow")
  void withoutPodDetectionEverySourceIsAlike() {
    assertAfterRestart(LabSettings.NO_POD_DETECTION, "no-pod-detection");
  }

  private void assertAfterRestart(LabSettings settings, String file) {
    CaseTable table = lab.table(file);
    try {
      restart(settings);
      table.assertAll(bed, proxy);
    } finally {
      restart(LabSettings.USUAL);
    }
  }

  private void restart(LabSettings settings) {
    running.process().stop();
    running = proxy.start(bed, settings).awaitReady();
  }

  private TestService serving(String name, String spec, ClientLocation backend) {
    TestService service = lab.service(name, spec).create(backend);
    awaitServing(service, backend);
    return service;
  }

  /** kube-proxy may look at flows only when endpoints change, so it gets them after the Service. */
  private void createLate(TestService service) {
    service.create(proxy.choose(REMOTE1, LOCAL1));
    if (proxy == ProxyUnderTest.KUBE_PROXY) {
      awaitServing(service, LOCAL1);
      service.setEndpoints(REMOTE1);
      awaitServing(service, REMOTE1);
    }
  }

  private void awaitServing(TestService service, ClientLocation backend) {
    bed.await(service, PacketCheck.everywhere(CLIENT, backend + " masqueraded"));
  }

  /** For a change that must have no visible effect: watches deliver in order. */
  private void awaitEarlierChanges() {
    serving("marker", "", LOCAL1);
  }

  private Flows flowing(TestService service, Protocol protocol, ClientLocation backend) {
    Flows flows = new Flows(bed, service, protocol);
    flows.assertGet(backend.toString());
    return flows;
  }

  private String health(String path) {
    HttpAnswer answer =
        bed.peer(CLIENT).get(ClientLocation.HOST.address(TestFamily.IPv4), 10_256, path);
    JsonNode json = Manifests.parse(JsonNode.class, "%s", answer.body());
    assertThat(json.fieldNames()).toIterable().contains("lastUpdated", "currentTime", "status");
    return "%d healthy=%s nodeEligible=%s"
        .formatted(answer.status(), json.path("healthy"), json.path("nodeEligible").asText());
  }

  private static Endpoint terminating() {
    return endpoint("conditions: {ready: false, serving: true, terminating: true}");
  }

  private static Endpoint endpoint(String yaml) {
    return Manifests.parse(Endpoint.class, "%s", yaml);
  }
}
