package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.soak.EntryPoint.Type;
import dev.portico.soak.InjectedFault.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every fault here targets node1 at 100 s. It runs again at 104 s, and recovers at 108 s. */
class TrafficTest {
  private static final String ITS_ADDRESS = "192.0.2.200";
  private static final EntryPoint ITS_POD = new EntryPoint(Type.PROXY_POD, "node1");
  private static final EntryPoint ITS_PORT = new EntryPoint(Type.NODE_PORT, "node1");
  private static final EntryPoint ITS_POOL = new EntryPoint(Type.POOL_ADDRESS, ITS_ADDRESS);
  private static final EntryPoint PUBLISHED = new EntryPoint(Type.INGRESS_ADDRESS, "203.0.113.1");
  private static final List<EntryPoint> ENTRY_POINTS =
      List.of(
          ITS_POD,
          ITS_PORT,
          ITS_POOL,
          PUBLISHED,
          new EntryPoint(Type.PROXY_POD, "node2"),
          new EntryPoint(Type.NODE_PORT, "node2"),
          new EntryPoint(Type.POOL_ADDRESS, "192.0.2.201"));

  @ParameterizedTest
  @EnumSource(names = {"KILL_LEADER", "RESTART_API_SERVER", "STOP_ETCD", "KILL_AGENT"})
  void aFaultOffTheRequestPathAllowsNoFailure(Kind kind) {
    assertThat(allowedToFailAt(101, fault(kind, 108))).isEmpty();
    assertThat(check(unanswered(ITS_POOL, 101, 102), fault(kind, 108)))
        .containsExactly(
            "1 requests to POOL_ADDRESS 192.0.2.200 failed unexpectedly,"
                + " sent from 101.0 s to 101.0 s: [refused]");
  }

  @Test
  void aKilledProxyMayFailUntilItRunsAndItsNodeUntilItIsAnEndpoint() {
    FaultRecord kill = fault(Kind.KILL_HAPROXY, 108);
    assertThat(allowedToFailAt(99, kill)).isEmpty();
    assertThat(allowedToFailAt(101, kill)).containsExactly(ITS_POD, ITS_PORT, PUBLISHED);
    assertThat(allowedToFailAt(105, kill)).containsExactly(ITS_PORT, PUBLISHED);
    assertThat(allowedToFailAt(109, kill)).isEmpty();
  }

  @Test
  void aFlushAllowsFailuresThroughThatNodeForALimitedTime() {
    assertThat(allowedToFailAt(101, fault(Kind.FLUSH_IPTABLES, 108)))
        .containsExactly(ITS_PORT, ITS_POOL, PUBLISHED);
    assertThat(allowedToFailAt(109, fault(Kind.FLUSH_IPTABLES, 108))).isEmpty();
    assertThat(allowedToFailAt(111, fault(Kind.FLUSH_IPTABLES, 130))).isEmpty();
  }

  @Test
  void aRequestInFlightMayFailUnlessItHadAlreadyTimedOut() {
    FaultRecord flush = fault(Kind.FLUSH_IPTABLES, 108);
    assertThat(check(unanswered(ITS_PORT, 99, 119), flush)).isEmpty();
    assertThat(check(unanswered(ITS_PORT, 90, 110), flush)).hasSize(1);
  }

  @Test
  void noFaultAllowsAWrongAnswer() {
    FailedProbe wrong =
        new FailedProbe(ITS_PORT, at(101), at(101), FailedProbe.Kind.WRONG_ANSWER, "404");
    assertThat(check(wrong, fault(Kind.FLUSH_IPTABLES, 108)))
        .singleElement()
        .asString()
        .contains("404");
  }

  @Test
  void requestsThatProveNothingAreAFinding() {
    assertThat(new SoakTraffic(Map.of(), List.of()).check(List.of()))
        .containsExactly("no entry point was probed");
    assertThat(
            new SoakTraffic(Map.of(ITS_POD, 0L), List.of())
                .check(List.of(fault(Kind.KILL_HAPROXY, 108))))
        .containsExactly(
            "nothing was answered by PROXY_POD node1",
            "no request noticed the kill of HAProxy on node1");
  }

  private static List<EntryPoint> allowedToFailAt(int second, FaultRecord fault) {
    return ENTRY_POINTS.stream()
        .filter(entryPoint -> unanswered(entryPoint, second, second).isAllowedBy(fault))
        .toList();
  }

  private static List<String> check(FailedProbe failure, FaultRecord fault) {
    return new SoakTraffic(Map.of(failure.entryPoint(), 1L), List.of(failure))
        .check(List.of(fault));
  }

  private static FaultRecord fault(Kind kind, int recovered) {
    return new FaultRecord(kind, "node1", Set.of(ITS_ADDRESS), at(100), at(104), at(recovered));
  }

  private static FailedProbe unanswered(EntryPoint entryPoint, int start, int end) {
    return new FailedProbe(entryPoint, at(start), at(end), FailedProbe.Kind.NO_ANSWER, "refused");
  }

  private static Duration at(int second) {
    return Duration.ofSeconds(second);
  }
}
