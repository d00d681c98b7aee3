package dev.portico.agent.layer2;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.layer2.Lan.Member;
import dev.portico.api.StoredNames;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.net.NamespacedProcess;
import dev.portico.testing.net.NetworkHost;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real agents, a real API server and the kernel. The times that it prints depend on the load. */
class AnnouncingIT {
  private static final String V4 = "203.0.113.100";
  private static final String V6 = "2001:db8:a::100";
  private static final List<String> BOTH = List.of(V4, V6);
  private static final Duration PAST_EXPIRY = Duration.ofSeconds(12);

  private static Lan lan;
  private static Service web;

  @BeforeAll
  static void start() {
    lan = new Lan();
    web =
        lan.serve(
            "web",
            "portico.dev/addresses: '" + V4 + "," + V6 + "'",
            "type: LoadBalancer, loadBalancerClass: portico.dev/pool");
    lan.setEndpoints("web", "elsewhere");
  }

  @BeforeEach
  void heal() {
    lan.heal();
  }

  @AfterAll
  static void stop() {
    lan.close();
  }

  @Test
  void oneNodeAnswersAndHandsOverWhenItsAgentStops() {
    for (String address : BOTH) {
      lan.awaitCondition(web, "Announced", address + " is announced by node " + owner(address));
    }
    Member first = owner(V4);

    timeMove("graceful stop", V4, first, () -> first.agent.process().signal("TERM"));

    assertThat(first.agent.process().awaitExit()).isZero();
    assertThat(first.held()).isEmpty();
    for (String address : BOTH) {
      lan.awaitCondition(web, "Announced", address + " is announced by node " + owner(address));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {V4, V6})
  void connectionsFollowAnAddressOffACordonedNodeAndAnExcludedOne(String address) {
    Member first = owner(address);
    try (NamespacedProcess oldest = lan.connect(address)) {
      lan.cluster.kubectl("", "cordon", first.name).orThrow();
      eventually(() -> assertThat(first.held()).isEmpty());
      Member second = owner(address);
      assertEchoes(oldest);

      try (NamespacedProcess newer = lan.connect(address)) {
        lan.cluster.apply(second.node(StoredNames.EXCLUSION_LABEL + ": ''"));
        eventually(() -> assertThat(second.held()).isEmpty());
        assertThat(owner(address)).isNotIn(first, second);
        // Past the first look for connections that are left.
        steadily(
            Duration.ofSeconds(4),
            () -> List.of(oldest, newer).forEach(AnnouncingIT::assertEchoes));
      }
    } finally {
      lan.cluster.kubectl("", "uncordon", first.name).orThrow();
    }
    for (Member member : lan.members) {
      eventually(
          () ->
              assertThat(member.host.shell("iptables-nft-save; ip6tables-nft-save"))
                  .doesNotContain("PORTICO-MOVED"));
    }
  }

  @Test
  @Tag("slow")
  void aDrainingConnectionOutlastsARestartOfTheOldOwnersAgent() {
    Member first = owner(V4);
    try (NamespacedProcess connection = lan.connect(V4)) {
      lan.cluster.kubectl("", "cordon", first.name).orThrow();
      eventually(() -> assertThat(first.held()).isEmpty());
      assertThat(owner(V4)).isNotSameAs(first);

      assertThat(first.agent.process().stop()).isZero();
      steadily(PAST_EXPIRY, () -> assertEchoes(connection));

      first.start();
      eventually(() -> assertThat(first.role("cordoned")).isEqualTo(2));
      steadily(Duration.ofSeconds(5), () -> assertEchoes(connection));
    } finally {
      lan.cluster.kubectl("", "uncordon", first.name).orThrow();
    }
    for (Member member : lan.members) {
      eventually(
          () -> assertThat(member.host.shell("iptables-nft-save")).doesNotContain("PORTICO-MOVED"));
    }
  }

  private static void assertEchoes(NamespacedProcess connection) {
    connection.writeLine("still here");
    assertThat(connection.readLine()).isEqualTo("still here");
  }

  @Test
  void anAddressExposesNothingOfTheNode() {
    int nodePort = lan.cluster.reread(web).getSpec().getPorts().get(0).getNodePort();
    for (String address : BOTH) {
      Member owner = owner(address);
      String own = (address.equals(V4) ? "203.0.113.1" : "2001:db8:a::1") + owner.number;
      try (NamespacedProcess sshd = listenOn22(owner.host)) {
        for (int port : List.of(22, nodePort)) {
          eventually(() -> lan.call(own, port).orThrow());
          assertThat(lan.call(address, port).output()).contains("timed out");
        }
        assertThat(sshd.isRunning()).isTrue();
      }
      assertThat(owner.host.ip("route get " + (address.equals(V4) ? "203.0.113.101" : V6 + "1")))
          .contains("src " + own);
    }
  }

  @Test
  void anAddressThatBecomesTheNodesOwnIsNoLongerGuarded() {
    Member owner = owner(V4);
    owner.host.addAddresses("eth0", V4 + "/24");
    try (NamespacedProcess sshd = listenOn22(owner.host)) {
      eventually(() -> assertThat(lan.call(V4, 22).output()).contains("ssh"));

      assertThat(lan.holders(V4)).isEmpty();
      assertThat(owner.agent.process().log("one of this node's own addresses")).hasSize(1);
      assertThat(sshd.isRunning()).isTrue();
    } finally {
      owner.host.ip("address delete " + V4 + "/24 dev eth0");
    }
    owner(V4);
  }

  @Test
  @Tag("slow")
  void aPortWithoutEndpointsIsRefusedAndNeverTheNodes() {
    Member owner = owner(V4);
    Service claim =
        Manifests.parse(
            Service.class,
            """
            metadata: {namespace: announce, name: unproxied, labels: {service.kubernetes.io/service-proxy-name: none}}
            spec: {externalIPs: [%s], ports: [{port: 22}]}
            """,
            V4);
    lan.cluster.apply(claim);
    eventually(() -> assertThat(lan.call(V4, 22).output()).contains("refused"));
    try (NamespacedProcess sshd = listenOn22(owner.host)) {
      eventually(() -> lan.call("203.0.113.1" + owner.number, 22).orThrow());
      assertThat(lan.call(V4, 22).output()).contains("timed out");

      owner.host.run("iptables-nft", "-t", "mangle", "-F");
      eventually(() -> assertThat(lan.call(V4, 22).output()).contains("timed out"));
      assertThat(sshd.isRunning()).isTrue();
    } finally {
      lan.cluster.delete(claim);
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {V4, V6})
  void aDeadNodeIsReplacedAndItsLeftoversAreDropped(String address) {
    Member dead = owner(address);
    timeMove(
        "node death",
        address,
        dead,
        () -> {
          dead.agent.close();
          lan.segment.setConnected(dead.host, false);
        });
    Member next = lan.reached(address);

    lan.heal();

    assertThat(owner(address)).isSameAs(next);
    assertStays(address, next, Duration.ofSeconds(3));
  }

  @Test
  @Tag("slow")
  void aKilledOrReplacedAgentDropsNoConnection() {
    Member owner = owner(V4);
    DaemonSet rollingOut =
        Manifests.parse(
            DaemonSet.class,
            """
            metadata: {namespace: portico-system, name: portico-agent}
            spec:
              selector: {matchLabels: {a: b}}
              template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
            """);
    try (NamespacedProcess connection = lan.connect(V4)) {
      owner.agent.close();
      assertStays(V4, owner, PAST_EXPIRY);
      assertThat(owner.host.ip("address show to " + V4)).containsPattern("valid_lft \\d+sec");
      lan.heal();

      lan.cluster.apply(rollingOut);
      assertThat(owner.agent.process().stop()).isZero();
      lan.heal();

      assertStays(V4, owner, Duration.ofSeconds(2));
      assertEchoes(connection);
    } finally {
      lan.cluster.delete(rollingOut);
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {V4, V6})
  void partitionsHealToOneOwner(String address) {
    Member owner = owner(address);
    owner.setApi(false);
    eventually(() -> assertThat(lan.members).anyMatch(m -> m != owner && m.role("answered") > 0));
    assertStays(address, owner, Duration.ofSeconds(3));

    timeMove("full partition", address, owner, () -> lan.segment.setConnected(owner.host, false));
    assertThat(lan.holders(address)).hasSize(2).contains(owner);

    lan.segment.setConnected(owner.host, true);
    assertStays(address, owner(address), Duration.ofSeconds(6));
  }

  @Test
  @Tag("slow")
  void aLinkWithoutCarrierGivesItsAddressesUp() {
    Member owner = owner(V4);
    timeMove("link down", V4, owner, () -> owner.host.ip("link set eth0 down"));
    Member next = owner(V4);
    owner.host.ip("link set eth0 up", "address add 2001:db8:a::1" + owner.number + "/64 dev eth0");
    lan.heal();
    assertStays(V4, next, Duration.ofSeconds(2));
  }

  @Test
  @Tag("slow")
  void theAddressFollowsLocalEndpointsAndLabelsAndStaysWithItsLastCandidate() {
    String address = "203.0.113.101";
    Service local =
        lan.serve("local", "", "externalTrafficPolicy: Local, externalIPs: [" + address + "]");
    try {
      lan.awaitCondition(local, "NoLocalEndpoint", address);
      for (Member member : lan.members) {
        lan.setEndpoints("local", member.name);
        eventually(() -> assertThat(lan.holders(address)).containsExactly(member));
      }
      Member last = lan.members.get(2);
      lan.cluster.apply(last.node("node.kubernetes.io/exclude-from-external-load-balancers: ''"));
      eventually(() -> assertThat(last.held()).isEmpty());
      eventually(() -> assertThat(lan.leases()).hasSize(2));
      lan.cluster.apply(last.node(""));
      eventually(() -> assertThat(last.held()).containsExactly(address));
      lan.awaitCondition(local, "Announced", last.name);

      assertThat(last.agent.process().stop()).isZero();
      assertThat(last.host.ip("address show to " + address)).contains("valid_lft forever");

      last.host.run("", PorticoProcess.command("agent", "--remove", "--once")).orThrow();
      assertThat(last.held()).isEmpty();
      assertThat(last.host.shell("iptables-nft-save; ip6tables-nft-save")).doesNotContain("HELD");
    } finally {
      lan.cluster.delete(local);
    }
  }

  @Test
  @Tag("slow")
  void theServiceSaysWhyNobodyAnnounces() {
    String address = "2001:db8:a::102";
    lan.client.addAddresses("eth0", address + "/128");
    Service taken = lan.serve("taken", "", "externalIPs: ['" + address + "']");
    Service far = lan.serve("far", "", "externalIPs: [198.51.100.253]");
    try {
      lan.awaitCondition(far, "NoInterface", "198.51.100.253");
      lan.awaitCondition(taken, "AddressInUse", address);
      String version = lan.cluster.reread(taken).getMetadata().getResourceVersion();
      steadily(Duration.ofSeconds(6), () -> assertThat(lan.holders(address)).isEmpty());
      assertThat(lan.cluster.reread(taken).getMetadata().getResourceVersion()).isEqualTo(version);

      lan.client.ip("address delete " + address + "/128 dev eth0");
      lan.awaitCondition(taken, "Announced", address);

      lan.serve("taken", "", "externalIPs: []");
      eventually(() -> assertThat(lan.holders(address)).isEmpty());
      eventually(() -> assertThat(lan.cluster.reread(taken).getStatus().getConditions()).isEmpty());
    } finally {
      lan.cluster.delete(taken, far);
    }
  }

  @Test
  @Tag("slow")
  void aHundredAddressesMoveAtOnce() {
    Member first = lan.members.get(0);
    Member second = lan.members.get(1);
    List<Member> others = lan.members.subList(1, 3);
    others.forEach(member -> member.agent.process().stop());
    String addresses =
        IntStream.range(110, 160)
            .mapToObj(host -> "203.0.113.%d, '2001:db8:a::%1$d'".formatted(host))
            .collect(Collectors.joining(", "));
    Service many = lan.serve("many", "", "externalIPs: [" + addresses + "]");
    try {
      lan.setEndpoints("many", "elsewhere");
      eventually(() -> assertThat(first.held()).hasSize(102));
      second.start();
      eventually(() -> assertThat(second.role("standby")).isEqualTo(102));
      List<String> sample = List.of("203.0.113.110", "203.0.113.159", "2001:db8:a::159");
      sample.forEach(address -> assertThat(owner(address)).isSameAs(first));

      timeMove("102 addresses", sample.get(2), first, () -> first.agent.process().signal("TERM"));

      first.agent.process().awaitExit();
      assertThat(first.held()).isEmpty();
      assertThat(second.held()).hasSize(102);
      sample.forEach(address -> assertThat(lan.reached(address)).isSameAs(second));
      assertThat(lan.leases()).hasSize(3);
    } finally {
      lan.cluster.delete(many);
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {V4, V6})
  void aSwitchThatSuppressesArpNeitherHidesALiveOwnerNorKeepsADeadOne(String address) {
    Member owner = owner(address);
    lan.segment.suppressNeighbours(owner.host, "eth0", owner.held());
    try {
      owner.setApi(false);
      eventually(() -> assertThat(lan.members).anyMatch(m -> m != owner && m.role("answered") > 0));
      steadily(
          Duration.ofSeconds(4), () -> assertThat(lan.holders(address)).containsExactly(owner));

      owner.agent.close();
      owner.held().forEach(each -> owner.host.ip("address flush dev eth0 to " + each));
      eventually(() -> assertThat(lan.holders(address)).singleElement().isNotSameAs(owner));
    } finally {
      lan.segment.suppressNeighbours(owner.host, "eth0", List.of());
    }
  }

  @Test
  @Tag("slow")
  void heldAddressesAreNotAnnouncedForEver() {
    BOTH.forEach(AnnouncingIT::owner);
    lan.client.shell(
        """
        nft -f - <<END
        table netdev count {
          chain frames {
            type filter hook ingress device eth0 priority 0
            arp saddr ip %s arp daddr ip %1$s counter
            icmpv6 type nd-neighbor-advert ip6 daddr ff02::1 counter
          }
        }
        END
        """
            .formatted(V4));
    Supplier<String> counters = () -> lan.client.run("nft", "list table netdev count");
    for (String address : BOTH) {
      owner(address).agent.process().stop();
      lan.heal();
    }
    assertThat(counters.get()).doesNotContain("packets 0 ");

    eventually(
        () -> {
          String before = counters.get();
          steadily(Duration.ofSeconds(7), () -> assertThat(counters.get()).isEqualTo(before));
        });
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({V4 + ",ip", V6 + ",ip6"})
  void nativeNftRulesNeitherMultiplyTheGuardNorKeepIt(String address, String family) {
    Member owner = owner(address);
    NetworkHost node = owner.host;
    String foreign = "ct state established,related meta mark set ct mark and 0xff0000";
    Supplier<String> mangle = () -> node.run("nft", "list table " + family + " mangle");
    try {
      // The first release added a jump with each write.
      node.run("nft", "insert rule " + family + " mangle PREROUTING jump PORTICO-HELD");
      node.run("nft", "insert rule " + family + " mangle PREROUTING " + foreign);
      eventually(() -> assertThat(mangle.get()).containsOnlyOnce("jump PORTICO-HELD\n"));
      node.run("nft", "flush chain " + family + " mangle PORTICO-HELD");
      eventually(() -> assertThat(mangle.get()).containsPattern(address + " counter .* drop"));
      eventually(
          () ->
              assertThat(mangle.get())
                  .containsOnlyOnce("jump PORTICO-HELD\n")
                  .containsOnlyOnce("jump PORTICO-HELD-INPUT"));
      assertThat(lan.reached(address)).isSameAs(owner);

      owner.agent.close();
      for (String chain : List.of("mangle PREROUTING", "nat OUTPUT", "filter FORWARD")) {
        node.run("nft", "insert rule " + family + " " + chain + " " + foreign);
      }
      node.run("", PorticoProcess.command("agent", "--remove", "--once")).orThrow();
      String left = node.run("nft", "list ruleset");
      assertThat(left).doesNotContain("PORTICO");
      assertThat(left.lines()).filteredOn(line -> line.contains("meta mark set")).hasSize(4);
    } finally {
      node.run("nft", "flush ruleset");
    }
  }

  private static Member owner(String address) {
    return lan.awaitOwner(address);
  }

  private static NamespacedProcess listenOn22(NetworkHost host) {
    return host.start(
        "sshd", List.of("socat", "TCP6-LISTEN:22,ipv6only=0,fork,reuseaddr", "SYSTEM:echo ssh"));
  }

  private static void assertStays(String address, Member owner, Duration duration) {
    steadily(duration, () -> assertThat(lan.holders(address)).containsExactly(owner));
    lan.client.ip("neighbour flush dev eth0");
    eventually(() -> assertThat(lan.reached(address)).isSameAs(owner));
  }

  /** The client has the old owner in its neighbour cache, so only an announcement is this quick. */
  private static void timeMove(String what, String address, Member from, Runnable fault) {
    long start = System.nanoTime();
    fault.run();
    eventually(() -> assertThat(lan.reached(address)).isNotSameAs(from));
    System.out.printf(
        "Fail-over of %s, %s: %d ms%n", address, what, (System.nanoTime() - start) / 1_000_000);
  }
}
