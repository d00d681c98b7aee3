package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.soak.Fault.Kind;
import dev.portico.soak.Way.Entry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every fault here strikes node1 at 100 s; it works again at 104 s, and is over at 108 s. */
class TrafficTest {
  private static final String ITS_ADDRESS = "192.0.2.200";
  private static final Way ITS_POD = new Way(Entry.PROXY_POD, "node1");
  private static final Way ITS_PORT = new Way(Entry.NODE_PORT, "node1");
  private static final Way ITS_POOL = new Way(Entry.POOL_ADDRESS, ITS_ADDRESS);
  private static final Way PUBLISHED = new Way(Entry.INGRESS_ADDRESS, "203.0.113.1");
  private static final List<Way> WAYS =
      List.of(
          ITS_POD,
          ITS_PORT,
          ITS_POOL,
          PUBLISHED,
          new Way(Entry.PROXY_POD, "node2"),
          new Way(Entry.NODE_PORT, "node2"),
          new Way(Entry.POOL_ADDRESS, "192.0.2.201"));

  @ParameterizedTest
  @EnumSource(names = {"KILL_LEADER", "RESTART_API_SERVER", "STOP_ETCD", "KILL_AGENT"})
  void aFaultOffTheRequestsPathExcusesNothing(Kind kind) {
    assertThat(excusedAt(101, hit(kind, 108))).isEmpty();
    assertThat(judge(unanswered(ITS_POOL, 101, 102), hit(kind, 108)))
        .containsExactly(
            "1 requests by POOL_ADDRESS 192.0.2.200 failed with no excuse,"
                + " sent from 101.0 s to 101.0 s: [refused]");
  }

  @Test
  void aKilledProxyExcusesItsPodUntilItRunsAndItsNodeUntilThatIsKnown() {
    Hit kill = hit(Kind.KILL_HAPROXY, 108);
    assertThat(excusedAt(99, kill)).isEmpty();
    assertThat(excusedAt(101, kill)).containsExactly(ITS_POD, ITS_PORT, PUBLISHED);
    assertThat(excusedAt(105, kill)).containsExactly(ITS_PORT, PUBLISHED);
    assertThat(excusedAt(109, kill)).isEmpty();
  }

  @Test
  void aFlushExcusesWhatEntersByThatNodeAndNotForLong() {
    assertThat(excusedAt(101, hit(Kind.FLUSH_IPTABLES, 108)))
        .containsExactly(ITS_PORT, ITS_POOL, PUBLISHED);
    assertThat(excusedAt(109, hit(Kind.FLUSH_IPTABLES, 108))).isEmpty();
    assertThat(excusedAt(111, hit(Kind.FLUSH_IPTABLES, 130))).isEmpty();
  }

  @Test
  void aRequestUnderWayIsExcusedUnlessItWasAlreadyHanging() {
    Hit flush = hit(Kind.FLUSH_IPTABLES, 108);
    assertThat(judge(unanswered(ITS_PORT, 99, 119), flush)).isEmpty();
    assertThat(judge(unanswered(ITS_PORT, 90, 110), flush)).hasSize(1);
  }

  @Test
  void nothingExcusesAWrongAnswer() {
    Miss wrong = new Miss(ITS_PORT, at(101), at(101), Miss.Kind.WRONG_ANSWER, "404");
    assertThat(judge(wrong, hit(Kind.FLUSH_IPTABLES, 108)))
        .singleElement()
        .asString()
        .contains("404");
  }

  @Test
  void requestsThatProveNothingAreAFinding() {
    assertThat(
            new Traffic(Map.of(ITS_POD, 0L), List.of()).judge(List.of(hit(Kind.KILL_HAPROXY, 108))))
        .containsExactly(
            "nothing was answered by PROXY_POD node1",
            "no request noticed the kill of HAProxy on node1");
  }

  private static List<Way> excusedAt(int second, Hit hit) {
    return WAYS.stream().filter(way -> unanswered(way, second, second).isExcusedBy(hit)).toList();
  }

  private static List<String> judge(Miss miss, Hit hit) {
    return new Traffic(Map.of(miss.way(), 1L), List.of(miss)).judge(List.of(hit));
  }

  private static Hit hit(Kind kind, int over) {
    return new Hit(kind, "node1", Set.of(ITS_ADDRESS), at(100), at(104), at(over));
  }

  private static Miss unanswered(Way way, int start, int end) {
    return new Miss(way, at(start), at(end), Miss.Kind.NO_ANSWER, "refused");
  }

  private static Duration at(int second) {
    return Duration.ofSeconds(second);
  }
}
