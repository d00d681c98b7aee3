package dev.portico.dataplane.node.announce.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.dataplane.node.announce.plan.Simulation.Agent;
import dev.portico.routing.Cidr;
import java.net.InetAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The election in simulated time, in which no machine is slow. */
class ContestTest {
  private Simulation net;
  private InetAddress address;
  private Agent owner;

  static LongStream seeds() {
    return LongStream.range(0, 6);
  }

  private void settle(long seed) {
    net = new Simulation(seed, 3, 4);
    net.run(3000, () -> assertThat(net.owners()).allMatch(owners -> owners.size() <= 1));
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
    assertThat(net.agents).allMatch(agent -> agent.kernel.size() >= 10);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aHandoverLeavesNoGap(long seed) {
    settle(seed);
    owner.fitness = Standing.PAUSED;
    net.run(1000, () -> assertThat(net.owners()).noneMatch(List::isEmpty));
    assertThat(owner.kernel).isEmpty();
    assertThat(net.isSettled()).isTrue();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aDeadNodeIsReplacedAndTakesNothingBack(long seed) {
    settle(seed);
    owner.powerOff();
    assertThat(untilAnotherHasAll()).isBetween(Roll.LEASE_MILLIS - Roll.RENEW_MILLIS, 9000L);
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
    assertNothingMovesFor(Roll.LEASE_MILLIS);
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
    owner.fitness = Standing.NO_INTERFACE;
    net.run(10_000);
    assertThat(owner.kernel).isEmpty();
    owner.fitness = Standing.STANDBY;
    assertThat(net.runUntil(net::isSettled)).isLessThan(1500);
    assertThat(net.owners(address)).containsExactly(owner);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aStrayFrameDuringAnOutageDoesNotCostTheAddressItsOwner(long seed) {
    settle(seed);
    net.agents.forEach(agent -> agent.reachesApi = false);
    net.run(10_000);

    owner.hear(new Sighting(address, new Mac(0), true));

    net.runUntil(() -> net.owners(address).isEmpty());
    assertThat(net.runUntil(net::isSettled)).isLessThan(1500);
    assertThat(net.owners(address)).containsExactly(owner);
  }

  @Test
  void theLastCandidateKeepsItsAddressWhenItStopsButNotWhenItIsExcluded() {
    settle(1);
    net.agents.stream()
        .filter(agent -> agent != owner)
        .forEach(agent -> agent.fitness = Standing.NO_LOCAL_ENDPOINT);
    net.run(2000);
    assertThat(owner.kernel).hasSameElementsAs(net.addresses);
    owner.fitness = Standing.PAUSED;
    assertNothingMovesFor(10_000);
    owner.fitness = Standing.NOT_SELECTED;
    net.run(500);
    assertThat(net.owners()).allMatch(List::isEmpty);
  }

  @Test
  void aHandoverOutlastsTheLossOfTheApiServer() {
    InetAddress held = Cidr.address("192.0.2.100").orElseThrow();
    Peers unseen = new Roll("a").at(0);
    Contest contest =
        new Contest(held, Standing.PAUSED, Optional.of(new Mac(2)), unseen, List.of(), 0);
    assertThat(contest.after(new Tenure.Releasing()))
        .isEqualTo(new Contest.Move(new Tenure.Releasing(), Contest.Send.NOTHING));
  }

  @Test
  void anOwnerDoesNotYieldToAHostThatIsNoAgent() {
    InetAddress held = Cidr.address("192.0.2.100").orElseThrow();
    Peers peers = new Peers(Optional.of(Report.silent("a")), List.of(), List.of(), Set.of());
    List<Sighting> heard = List.of(new Sighting(held, new Mac(1), true));
    Contest contest = new Contest(held, Standing.STANDBY, Optional.of(new Mac(2)), peers, heard, 0);
    assertThat(contest.after(new Tenure.Holding(0, 0)).tenure().answers()).isTrue();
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
        agent.fitness = Standing.STANDBY;
        agent.start();
      }
      net.run(10_000);
      assertThat(net.isSettled()).as("seed %d: %s", seed, net.owners()).isTrue();
      assertNothingMovesFor(10_000);
    }
  }

  private static void disturb(Agent agent, Random random) {
    List<Standing> fitness =
        List.of(
            Standing.STANDBY,
            Standing.STANDBY,
            Standing.PAUSED,
            Standing.FAULT,
            Standing.NO_LOCAL_ENDPOINT,
            Standing.NO_INTERFACE);
    switch (random.nextInt(7)) {
      case 0 -> agent.reachesApi = !agent.reachesApi;
      case 1 -> agent.island = random.nextInt(3);
      case 2 -> agent.kill();
      case 3 -> agent.powerOff();
      case 4 -> agent.fitness = fitness.get(random.nextInt(fitness.size()));
      default -> agent.start();
    }
  }
}
