package dev.portico.agent.layer2;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.layer2.Lan.Member;
import dev.portico.agent.layer2.StandInMetalLb.ArpResponder;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import dev.portico.testing.net.NetworkHost;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Reply;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pools' addresses from the operator to the client, with real agents on one segment. */
@Tag("slow")
class PoolTrafficIT {
  private static final String SERVER = "203.0.113.3";
  private static final String SHARED = "203.0.113.230";
  private static final String PINNED = "203.0.113.232";

  /** Shorter than TCP's first retransmission, so that one lost packet fails a call. */
  private static final Duration TIMEOUT = Duration.ofMillis(900);

  private static Lan lan;
  private static Peer client;
  private static Peer server;

  private final List<HasMetadata> made = new ArrayList<>();

  @BeforeAll
  static void start() {
    lan = new Lan();
    NetworkHost host = lan.network.host("server");
    lan.segment.plug(host, "eth0", SERVER + "/24");
    server = new Peer(host);
    client = new Peer(lan.client);
    lan.members.forEach(member -> member.agent.awaitReady());
  }

  @AfterEach
  void removeAll() {
    lan.cluster.deleteAndWait(made.toArray(HasMetadata[]::new));
  }

  @AfterAll
  static void stop() {
    lan.close();
  }

  /** The steps of docs/moving-from-metallb.md. */
  @Test
  void movingFromMetalLbAndBackChangesNoAddressAndFailsNoNewConnection() throws IOException {
    StandInMetalLb metalLb =
        new StandInMetalLb(lan.cluster, List.of(SHARED, "203.0.113.231", PINNED));
    String sharing =
        "metallb.universe.tf/allow-shared-ip: dns, metallb.universe.tf/address-pool: legacy";
    List<Service> services =
        List.of(
            serve("tcp", 9001, "type: LoadBalancer, ports: [{port: 53}]", sharing),
            serve("udp", 9002, "type: LoadBalancer, ports: [{port: 53, protocol: UDP}]", sharing),
            serve("web", 9003, "type: LoadBalancer", "metallb.io/loadBalancerIPs: " + PINNED));
    List<Peer.Path> paths =
        List.of(tcp(SHARED, 53), path(Peer.Protocol.UDP, SHARED, 53), tcp(PINNED, 80));
    Runnable unchanged =
        () ->
            assertThat(services)
                .flatMap(each -> PoolManifests.addresses(lan.cluster.reread(each)))
                .containsExactly(SHARED, SHARED, PINNED);
    metalLb.runController();
    unchanged.run();
    NetworkHost speakerNode = lan.members.get(1).host;
    ArpResponder speaker = metalLb.startSpeaker(speakerNode);
    eventually(
        () -> assertThat(paths).map(PoolTrafficIT::portReached).containsExactly(9001, 9002, 9003));

    try (Calls calls = new Calls(paths)) {
      AddressPool pool = pool(StandInMetalLb.POOL, SHARED + "-" + PINNED, "serveClassless: true");
      services.forEach(service -> awaitReason(service, "Assigned"));
      eventually(
          () ->
              assertThat(lan.members)
                  .anyMatch(each -> each.role("answered") + each.role("holding") > 0));
      calls.goOn();
      unchanged.run();

      speaker.close();
      services.forEach(service -> lan.awaitCondition(service, "Announced", "announced by node"));
      calls.goOn();
      assertThat(List.of(SHARED, PINNED))
          .allSatisfy(each -> assertThat(lan.holders(each)).hasSize(1));
      unchanged.run();

      speaker = metalLb.startSpeaker(speakerNode);
      calls.goOn();
      lan.cluster.kubectl("", "delete", "addresspool", "legacy", "--wait=false").orThrow();
      lan.cluster
          .kubectl(
              "",
              "patch",
              "addresspool",
              "legacy",
              "--type=merge",
              "-p",
              "{\"metadata\":{\"finalizers\":null}}")
          .orThrow();
      eventually(
          () -> assertThat(lan.members).isNotEmpty().allMatch(member -> member.held().isEmpty()));
      assertThat(services).isNotEmpty();
      for (Service service : services) {
        eventually(
            () -> assertThat(lan.cluster.reread(service).getStatus().getConditions()).isEmpty());
        assertThat(lan.cluster.reread(service).getMetadata().getAnnotations())
            .doesNotContainKey("portico.dev/assignment");
      }
      assertThat(lan.cluster.reread(pool)).isNull();
      metalLb.runController();
      int answered = speaker.answers.get();
      calls.goOn();
      assertThat(speaker.answers.get()).isGreaterThan(answered);
      unchanged.run();
    } finally {
      speaker.close();
    }
  }

  @Test
  void noEditTakesAPortFromTheServiceThatHasIt() {
    pool("ports", SHARED + "-" + PINNED, "allowExternalIPs: true");
    String sharing = "portico.dev/sharing-key: k, portico.dev/addresses: " + SHARED;
    Service old = serve("a-old", 9001, OF_POOL_CLASS, sharing);
    Service young =
        serve(
            "b-young",
            9002,
            OF_POOL_CLASS + ", ports: [{port: 81}], externalIPs: [" + PINNED + "]",
            sharing);
    eventually(
        () ->
            assertThat(List.of(tcp(SHARED, 80), tcp(SHARED, 81), tcp(PINNED, 81)))
                .map(PoolTrafficIT::portReached)
                .containsExactly(9001, 9002, 9002));

    serve(
        "a-old",
        9001,
        OF_POOL_CLASS + ", ports: [{port: 81}], externalIPs: [" + PINNED + "]",
        sharing);
    awaitReason(old, "PortTaken");
    eventually(() -> assertThat(portReached(tcp(SHARED, 80))).isZero());
    steadily(
        Duration.ofSeconds(2),
        () ->
            assertThat(List.of(tcp(SHARED, 81), tcp(PINNED, 81)))
                .map(PoolTrafficIT::portReached)
                .containsOnly(9002));

    lan.cluster.delete(young);
    eventually(
        () ->
            assertThat(List.of(tcp(SHARED, 81), tcp(PINNED, 81)))
                .map(PoolTrafficIT::portReached)
                .containsOnly(9001));
  }

  @Test
  void aSharedAddressGoesToANodeThatHasEndpointsOfAll() {
    pool("local", SHARED, "");
    String sharing = "portico.dev/sharing-key: k, portico.dev/address-pool: local";
    String local = OF_POOL_CLASS + ", externalTrafficPolicy: Local";
    serve("first", 9001, local, sharing);
    serve("second", 9002, local + ", ports: [{port: 81}]", sharing);
    setEndpoints("first", "TCP", 9001, lan.members.stream().map(member -> member.name).toList());

    for (Member member : lan.members) {
      setEndpoints("second", "TCP", 9002, List.of(member.name));
      eventually(() -> assertThat(lan.holders(SHARED)).containsExactly(member));
    }
    setEndpoints("second", "TCP", 9002, List.of("a-node-without-an-agent"));
    steadily(Duration.ofSeconds(3), () -> assertThat(lan.holders(SHARED)).hasSize(1));
  }

  @Test
  void aLoadBalancerIsReadyOnlyWhileItsAddressIsAnnouncedAndItsIngressKeepsTheAddress() {
    pool("edge", SHARED, "");
    lan.rig.addClass(
        "announced",
        "haproxy: {exposure: {loadBalancerClass: portico.dev/pool, externalTrafficPolicy: Cluster,"
            + " serviceAnnotations: {portico.dev/address-pool: edge}}}");
    lan.cluster.apply(Manifests.service(Lan.NAMESPACE, "site"));
    Ingress ingress =
        lan.cluster.apply(
            TestIngress.named(Lan.NAMESPACE, "site").ofClass("announced").defaultBackend("site"));
    made.addAll(
        List.of(
            ingress,
            Manifests.ingressClass("announced", "announced"),
            Manifests.loadBalancerClass("announced", "")));
    try (Rig.HaproxyProcess unused = lan.rig.startHaproxy("announced")) {
      lan.cluster.awaitCondition("announced", "Ready", "Ready");
      eventually(() -> assertThat(lan.cluster.addresses(ingress)).containsExactly(SHARED));
      assertThat(lan.holders(SHARED)).hasSize(1);

      String excluded = StoredNames.EXCLUSION_LABEL + ": ''";
      Member first = lan.holders(SHARED).get(0);
      lan.cluster.apply(first.node(excluded));
      steadily(
          Duration.ofSeconds(4),
          () ->
              assertThat(
                      StatusCondition.find(
                          lan.cluster.loadBalancer("announced").getStatus().conditions(), "Ready"))
                  .map(StatusCondition::reason)
                  .contains("Ready"));
      eventually(() -> assertThat(lan.holders(SHARED)).hasSize(1).doesNotContain(first));

      lan.members.forEach(member -> lan.cluster.apply(member.node(excluded)));
      assertThat(lan.cluster.awaitCondition("announced", "Ready", "AddressNotAnnounced").message())
          .contains("No node may announce " + SHARED);
      lan.cluster.awaitCondition(ingress, "Ready", "LoadBalancerUnavailable");
      assertThat(lan.cluster.addresses(ingress)).containsExactly(SHARED);

      lan.cluster.apply(first.node(""));
      lan.cluster.awaitCondition("announced", "Ready", "Ready");
    } finally {
      lan.members.forEach(member -> lan.cluster.apply(member.node("")));
    }
  }

  @Test
  void theSegmentsOwnAddressesAreNeverGivenOut() {
    String broadcast = "203.0.113.255";
    AddressPool pool =
        pool("edges", "203.0.113.0, 203.0.113.254/31, '2001:db8:a::'", "allowExternalIPs: true");
    eventually(
        () ->
            assertThat(lan.cluster.reread(pool).statusOrEmpty().addresses())
                .containsExactly("203.0.113.254"));

    Service first = serve("first", 9001, OF_POOL_CLASS, "portico.dev/address-pool: edges");
    eventually(() -> assertThat(portReached(tcp("203.0.113.254", 80))).isEqualTo(9001));
    awaitReason(first, "Assigned");
    awaitReason(
        serve("second", 9002, OF_POOL_CLASS, "portico.dev/address-pool: edges"), "PoolExhausted");

    Service claim = serve("claim", 9003, "externalIPs: [" + broadcast + "]", "");
    lan.awaitCondition(claim, "BroadcastAddress", broadcast);
    assertThat(lan.holders(broadcast)).isEmpty();
  }

  private AddressPool pool(String name, String addresses, String spec) {
    AddressPool pool =
        PoolManifests.pool(
            name,
            "addresses: [%s], allowedNamespaces: [announce, portico-system], announcement: {nodeSelector: {lan: announce}}, %s"
                .formatted(addresses, spec));
    lan.cluster.apply(pool);
    made.add(pool);
    return pool;
  }

  /** Each Service has a port of its own on the server. */
  private Service serve(String name, int serverPort, String spec, String annotations) {
    Service service = PoolManifests.service(Lan.NAMESPACE + "/" + name, spec, annotations);
    service
        .getMetadata()
        .setLabels(Map.of(NodeAgentNames.PROXY_NAME_LABEL, NodeAgentNames.PROXY_NAME));
    server.listen(SERVER, serverPort);
    setEndpoints(name, spec.contains("UDP") ? "UDP" : "TCP", serverPort, List.of("elsewhere"));
    lan.cluster.apply(service);
    made.add(service);
    return service;
  }

  private static void setEndpoints(String service, String protocol, int port, List<String> nodes) {
    lan.cluster.apply(
        Manifests.parse(
            EndpointSlice.class,
            """
            metadata: {namespace: announce, name: %s, labels: {kubernetes.io/service-name: %1$s}}
            addressType: IPv4
            ports: [{name: '', protocol: %s, port: %d}]
            endpoints: %s
            """,
            service,
            protocol,
            port,
            nodes.stream()
                .map(node -> "{addresses: [%s], nodeName: %s}".formatted(SERVER, node))
                .toList()));
  }

  private static void awaitReason(Service service, String reason) {
    eventually(
        () -> assertThat(PoolManifests.reason(lan.cluster.reread(service))).isEqualTo(reason));
  }

  private static Peer.Path tcp(String address, int port) {
    return path(Peer.Protocol.TCP, address, port);
  }

  private static Peer.Path path(Peer.Protocol protocol, String address, int port) {
    return new Peer.Path(protocol, "203.0.113.1", address, port);
  }

  /** 0 if the call fails. */
  private static int portReached(Peer.Path path) {
    return client.sample(path, TIMEOUT, 1).get(0) instanceof Reply.Arrived arrived
        ? arrived.at().getPort()
        : 0;
  }

  /** New connections and flows, one after the other, until it is closed. */
  private static final class Calls implements AutoCloseable {
    private static final int STEPS = 4;

    private final List<Reply> replies = new CopyOnWriteArrayList<>();
    private final AtomicBoolean stopped = new AtomicBoolean();
    private final CompletableFuture<Void> caller;

    Calls(List<Peer.Path> paths) {
      caller =
          CompletableFuture.runAsync(
              () -> {
                while (!stopped.get()) {
                  paths.forEach(path -> replies.addAll(client.sample(path, TIMEOUT, 1)));
                  LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
                }
              });
    }

    /**
     * Makes the client ask for the addresses anew, as it would in time, and waits for more calls.
     */
    void goOn() {
      lan.client.ip("neighbour flush dev eth0");
      int before = replies.size();
      eventually(() -> assertThat(replies).hasSizeGreaterThan(before + 150));
    }

    @Override
    public void close() {
      stopped.set(true);
      caller.join();
      assertThat(replies).isNotEmpty();
      List<Reply> failed = replies.stream().filter(Reply.Failed.class::isInstance).toList();
      System.out.printf("Of %d calls, these failed: %s%n", replies.size(), failed);
      // The one connection that is open when the client turns to another node is reset there.
      assertThat(failed)
          .hasSizeLessThanOrEqualTo(STEPS)
          .allSatisfy(reply -> assertThat(reply.toString()).contains("Connection reset"));
    }
  }
}
