package dev.portico.agent.layer2.election;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.layer2.election.Simulation.Agent;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The election in simulated time, in which no machine is slow. */
class AddressElectionTest {
  private Simulation net;
  private IpAddress address;
  private Agent owner;

  static LongStream seeds() {
    return LongStream.range(0, 6);
  }

  private void settle(long seed) {
    net = new Simulation(seed, 3, 4);
    net.run(
        3000, () -> assertThat(net.owners()).isNotEmpty().allMatch(owners -> owners.size() <= 1));
    assertThat(net.isSettled()).isTrue();
    address = net.addresses.get(0);
    owner = net.owners(address).get(0);
  }

  private void assertNothingMovesFor(long millis) {
    List<List<Agent>> before = net.owners();
    net.run(millis, () -> assertThat(net.owners()).isEqualTo(before));
  }

  private long untilAnotherHasAll() {
    return net.runUntil(() -> net.isSettled() && owner.kernel.isEmpty());
  }

  @Test
  void addressesSpreadOverTheNodes() {
    net = new Simulation(1, 3, 60);
    net.runUntil(net::isSettled);
    assertThat(net.agents).isNotEmpty().allMatch(agent -> agent.kernel.size() >= 10);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aHandoverLeavesNoGap(long seed) {
    settle(seed);
    owner.eligibility = AnnouncerRole.PAUSED;
    net.run(1000, () -> assertThat(net.owners()).isNotEmpty().noneMatch(List::isEmpty));
    assertThat(owner.kernel).isEmpty();
    assertThat(net.isSettled()).isTrue();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aCordonedNodeAnswersOnlyWhileNoOtherWould(long seed) {
    settle(seed);
    List<Agent> others = net.agents.stream().filter(agent -> agent != owner).toList();
    Runnable noGap = () -> assertThat(net.owners()).isNotEmpty().noneMatch(List::isEmpty);
    owner.eligibility = AnnouncerRole.CORDONED;
    net.run(2000, noGap);
    assertThat(owner.kernel).isEmpty();

    others.forEach(agent -> agent.eligibility = AnnouncerRole.NO_LOCAL_ENDPOINT);
    net.run(2000, noGap);
    assertThat(net.owners()).containsOnly(List.of(owner));

    others.forEach(agent -> agent.eligibility = AnnouncerRole.CORDONED);
    assertNothingMovesFor(10_000);

    others.get(0).eligibility = AnnouncerRole.STANDBY;
    net.run(2000, noGap);
    assertThat(net.owners()).containsOnly(List.of(others.get(0)));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aDeadNodeIsReplacedAndTakesNothingBack(long seed) {
    settle(seed);
    owner.powerOff();
    assertThat(untilAnotherHasAll())
        .isBetween(AnnouncerReport.LEASE_MILLIS - LeaseHeartbeats.RENEW_MILLIS, 9000L);
    owner.start();
    assertNothingMovesFor(15_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void anOwnerThatLosesTheApiServerStays(long seed) {
    settle(seed);
    owner.reachesApi = false;
    assertNothingMovesFor(20_000);
    owner.reachesApi = true;
    assertNothingMovesFor(10_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void afterAnOutageAChallengerWaitsOnePeriod(long seed) {
    settle(seed);
    net.agents.forEach(agent -> agent.reachesApi = false);
    owner.powerOff();
    assertNothingMovesFor(60_000);
    net.agents.forEach(agent -> agent.reachesApi = true);
    assertNothingMovesFor(AnnouncerReport.LEASE_MILLIS);
    assertThat(untilAnotherHasAll()).isLessThan(2000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aLiveLeaseIsNotChallengedAcrossABrokenSegment(long seed) {
    settle(seed);
    owner.island = 1;
    assertNothingMovesFor(20_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void twoOwnersSettleByRankOnceTheyHearEachOther(long seed) {
    settle(seed);
    owner.island = 1;
    owner.reachesApi = false;
    net.run(12_000);
    List<Agent> both = net.owners(address);
    assertThat(both).hasSize(2);

    owner.reachesApi = true;
    assertNothingMovesFor(10_000);

    owner.reachesApi = false;
    owner.island = 0;
    assertThat(net.runUntil(net::isSettled)).isLessThan(6000);
    assertThat(net.owners(address))
        .containsExactly(Collections.min(both, Comparator.comparing(agent -> agent.mac)));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aKilledAgentsSuccessorAdoptsItsAddresses(long seed) {
    settle(seed);
    owner.kill();
    assertNothingMovesFor(15_000);
    owner.start();
    assertNothingMovesFor(15_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void leftoversThatMovedMeanwhileAreDropped(long seed) {
    settle(seed);
    owner.kill();
    owner.island = 1;
    net.run(12_000);
    owner.island = 0;
    owner.start();
    assertThat(untilAnotherHasAll()).isLessThan(1000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aLinkThatFlapsDuringAnOutageGetsItsAddressesBack(long seed) {
    settle(seed);
    net.agents.forEach(agent -> agent.reachesApi = false);
    owner.eligibility = AnnouncerRole.NO_INTERFACE;
    net.run(10_000);
    assertThat(owner.kernel).isEmpty();
    owner.eligibility = AnnouncerRole.STANDBY;
    assertThat(net.runUntil(net::isSettled)).isLessThan(1500);
    assertThat(net.owners(address)).containsExactly(owner);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aStrayFrameDuringAnOutageDoesNotCostTheAddressItsOwner(long seed) {
    settle(seed);
    net.agents.forEach(agent -> agent.reachesApi = false);
    net.run(10_000);

    owner.hear(new NeighborAdvertisement(address, new MacAddress(0), true));

    net.runUntil(() -> net.owners(address).isEmpty());
    assertThat(net.runUntil(net::isSettled)).isLessThan(1500);
    assertThat(net.owners(address)).containsExactly(owner);
  }

  @Test
  void theLastCandidateKeepsItsAddressWhenItStopsButNotWhenItIsExcluded() {
    settle(1);
    net.agents.stream()
        .filter(agent -> agent != owner)
        .forEach(agent -> agent.eligibility = AnnouncerRole.NO_LOCAL_ENDPOINT);
    net.run(2000);
    assertThat(owner.kernel).hasSameElementsAs(net.addresses);
    owner.eligibility = AnnouncerRole.PAUSED;
    assertNothingMovesFor(10_000);
    owner.eligibility = AnnouncerRole.NOT_SELECTED;
    net.run(500);
    assertThat(net.owners()).isNotEmpty().allMatch(List::isEmpty);
  }

  @Test
  void aHandoverOutlastsTheLossOfTheApiServer() {
    IpAddress held = IpAddress.parse("192.0.2.100").orElseThrow();
    PeerView unseen = new LeaseHeartbeats("a").viewAt(0);
    AddressElection election =
        new AddressElection(
            held,
            AnnouncerRole.PAUSED,
            Optional.of(new MacAddress(2)),
            unseen,
            List.of(),
            false,
            0);
    assertThat(election.next(new AnnouncementState.Releasing()))
        .isEqualTo(
            new AddressElection.Transition(
                new AnnouncementState.Releasing(), AddressElection.Send.NOTHING, Set.of()));
  }

  @Test
  void anOwnerDoesNotYieldToAHostThatIsNoAgent() {
    IpAddress held = IpAddress.parse("192.0.2.100").orElseThrow();
    PeerView peers =
        new PeerView(
            Optional.of(AnnouncerReport.empty("a")), List.of(), List.of(), List.of(), List.of());
    List<NeighborAdvertisement> received =
        List.of(new NeighborAdvertisement(held, new MacAddress(1), true));
    AddressElection election =
        new AddressElection(
            held, AnnouncerRole.STANDBY, Optional.of(new MacAddress(2)), peers, received, false, 0);
    assertThat(
            election
                .next(new AnnouncementState.Holding(new MacAddress(2), 0, 0, false))
                .state()
                .answers())
        .isTrue();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aSwitchThatAnswersForADeadOwnerDoesNotHoldUpFailOver(long seed) {
    settle(seed);
    suppressArp();
    owner.powerOff();
    assertThat(untilAnotherHasAll()).isLessThan(10_000);

    // The switch still names the dead node when the new owner's agent is replaced.
    Agent next = net.owners(address).get(0);
    net.run(3000);
    next.kill();
    next.start();
    assertNothingMovesFor(10_000);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void behindSuchASwitchALiveOwnerStaysAndTwoOwnersStillSettle(long seed) {
    settle(seed);
    suppressArp();
    owner.reachesApi = false;
    assertNothingMovesFor(20_000);

    owner.island = 1;
    net.runUntil(() -> net.owners(address).size() == 2);
    net.run(5000);
    owner.island = 0;
    assertThat(net.runUntil(net::isSettled)).isLessThan(7000);
  }

  private void suppressArp() {
    net.addresses.forEach(each -> net.switchCache.put(each, net.owners(each).get(0).mac));
  }

  @Test
  void aThousandAddressesAreQuietWhileNothingChanges() {
    net = new Simulation(1, 3, 1000);
    net.runUntil(net::isSettled);
    net.run(3000);
    assertThat(net.framesIn(12_000)).isZero();

    owner = net.agents.get(0);
    owner.reachesApi = false;
    net.run(10_000);
    assertThat(net.framesIn(10_000))
        .as("five probes a second from each challenger")
        .isBetween(50, 105);

    owner.island = 1;
    assertThat(
            net.runUntil(
                () -> net.agents.get(1).kernel.size() + net.agents.get(2).kernel.size() == 1000))
        .isLessThan(6000);
    net.run(3000);
    assertThat(net.framesIn(10_000))
        .as("with two owners who cannot hear each other")
        .isBetween(1, 10);

    owner.island = 0;
    assertThat(net.runUntil(net::isSettled)).isLessThan(6000);
  }

  /** Leaves the owner with about 50 addresses to adopt. */
  private void restartAnOwnerOfMany() {
    net = new Simulation(1, 3, 150);
    net.runUntil(net::isSettled);
    net.run(3000);
    owner = net.agents.get(0);
    owner.kill();
    owner.start();
  }

  @Test
  void adoptionIsPacedAndEveryAddressStaysAnswered() {
    restartAnOwnerOfMany();
    int start = net.frames;
    for (int second = 0; second < 35; second++) {
      int before = net.frames;
      assertNothingMovesFor(1000);
      assertThat(net.frames - before).as("frames in second %d", second).isLessThanOrEqualTo(5);
    }
    assertThat(net.frames - start)
        .as("one probe and one announcement each")
        .isEqualTo(2 * owner.kernel.size());
  }

  @Test
  void adoptionDoesNotSlowFailOver() {
    restartAnOwnerOfMany();
    Agent leaving = net.agents.get(1);
    net.agents.get(2).eligibility = AnnouncerRole.CORDONED;
    net.run(300);
    leaving.eligibility = AnnouncerRole.NO_INTERFACE;
    assertThat(net.runUntil(() -> leaving.kernel.isEmpty() && net.isSettled())).isLessThan(1500);
  }

  @Test
  void aPartitionDuringAdoptionHealsForAllAddressesAtOnce() {
    restartAnOwnerOfMany();
    net.run(500);
    owner.island = 1;
    owner.reachesApi = false;
    // The others take over, and their announcements die down.
    net.run(12_000);
    assertThat(net.isSettled()).isFalse();
    owner.island = 0;
    assertThat(net.runUntil(net::isSettled)).isLessThan(7000);
  }

  @Test
  void aMacAddressThatChangesDuringAdoptionIsAnnouncedAtOnce() {
    IpAddress held = IpAddress.parse("192.0.2.100").orElseThrow();
    LeaseHeartbeats heartbeats = new LeaseHeartbeats("a");
    heartbeats.observe(
        new AnnouncerReport("a", Set.of(new MacAddress(3)), Map.of(held, AnnouncerRole.HOLDING)),
        0);
    AddressElection election =
        new AddressElection(
            held,
            AnnouncerRole.STANDBY,
            Optional.of(new MacAddress(2)),
            heartbeats.viewAt(0),
            List.of(),
            false,
            0);
    assertThat(election.next(AnnouncementState.inherited()).send())
        .isEqualTo(AddressElection.Send.ANNOUNCEMENT);
  }

  @Test
  void anOwnerAnnouncesOnceMoreAfterNeighboursMayHaveLearntAnotherHost() {
    settle(1);
    net.run(10_000);
    owner.hear(new NeighborAdvertisement(address, new MacAddress(1), true));
    assertThat(net.framesIn(30_000)).isOne();

    owner.reachesApi = false;
    net.agents.stream()
        .filter(agent -> agent != owner)
        .forEach(agent -> agent.eligibility = AnnouncerRole.NO_LOCAL_ENDPOINT);
    net.run(6000);
    owner.reachesApi = true;
    assertThat(net.framesIn(10_000)).isGreaterThanOrEqualTo(owner.kernel.size());
    assertThat(net.framesIn(30_000)).isZero();
  }

  @Test
  void aNewMacAddressIsAnnounced() {
    IpAddress held = IpAddress.parse("192.0.2.100").orElseThrow();
    PeerView peers =
        new PeerView(
            Optional.of(AnnouncerReport.empty("a")), List.of(), List.of(), List.of(), List.of());
    AddressElection election =
        new AddressElection(
            held,
            AnnouncerRole.STANDBY,
            Optional.of(new MacAddress(2)),
            peers,
            List.of(),
            false,
            60_000);

    assertThat(election.next(new AnnouncementState.Holding(new MacAddress(2), 0, 0, false)).send())
        .isEqualTo(AddressElection.Send.NOTHING);
    assertThat(election.next(new AnnouncementState.Holding(new MacAddress(3), 0, 0, false)).send())
        .isEqualTo(AddressElection.Send.ANNOUNCEMENT);
  }

  @Test
  void anyRunOfFaultsHealsToOneLastingOwner() {
    for (long seed = 0; seed < 40; seed++) {
      net = new Simulation(seed, 4, 2);
      Random random = new Random(seed);
      for (int fault = 0; fault < 20; fault++) {
        disturb(net.agents.get(random.nextInt(4)), random);
        net.run(random.nextBoolean() ? random.nextInt(500) : random.nextInt(10_000));
      }
      for (Agent agent : net.agents) {
        agent.reachesApi = true;
        agent.island = 0;
        agent.eligibility = AnnouncerRole.STANDBY;
        agent.start();
      }
      net.run(10_000);
      assertThat(net.isSettled()).as("seed %d: %s", seed, net.owners()).isTrue();
      assertNothingMovesFor(10_000);
    }
  }

  private static void disturb(Agent agent, Random random) {
    List<AnnouncerRole> eligibility =
        List.of(
            AnnouncerRole.STANDBY,
            AnnouncerRole.STANDBY,
            AnnouncerRole.CORDONED,
            AnnouncerRole.PAUSED,
            AnnouncerRole.FAULT,
            AnnouncerRole.NO_LOCAL_ENDPOINT,
            AnnouncerRole.NO_INTERFACE);
    switch (random.nextInt(7)) {
      case 0 -> agent.reachesApi = !agent.reachesApi;
      case 1 -> agent.island = random.nextInt(3);
      case 2 -> agent.kill();
      case 3 -> agent.powerOff();
      case 4 -> agent.eligibility = eligibility.get(random.nextInt(eligibility.size()));
      default -> agent.start();
    }
  }
}
