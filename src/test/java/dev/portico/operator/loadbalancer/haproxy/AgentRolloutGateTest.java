package dev.portico.operator.loadbalancer.haproxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentRolloutGateTest {
  private static final Instant NOW = Instant.parse("2026-01-01T12:00:00Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # proxy | minutes paused | agents | observed | updated | unavailable | newest agent's minutes | waits
          old |    | old | 2 | 3 | 0 | 99 | true
          old |    |     | 2 | 3 | 0 | 99 | false
          old |    | new | 2 | 3 | 0 | 1  | false
          new | 1  | new | 1 | 3 | 0 | 99 | true
          new | 1  | new | 2 | 2 | 0 | 1  | true
          new | 1  | new | 2 | 3 | 1 | 1  | true
          new | 1  | new | 2 | 3 | 0 | 1  | false
          new | 30 | new | 2 | 2 | 1 | 1  | true
          new | 30 | new | 2 | 2 | 1 | 11 | false
          new |    | new | 2 | 2 | 1 | 1  | false
          """)
  void anUpgradeOfTheProxyWaitsWhileThatOfTheAgentsGoesOn(
      String proxy,
      Integer paused,
      String agents,
      int observed,
      int updated,
      int unavailable,
      int newest,
      boolean waits) {
    Optional<DaemonSet> set =
        Optional.ofNullable(agents)
            .map(
                image ->
                    Manifests.parse(
                        DaemonSet.class,
                        """
                        metadata: {generation: 2}
                        spec: {template: {spec: {containers: [{image: %s}]}}}
                        status: {desiredNumberScheduled: 3, observedGeneration: %d, updatedNumberScheduled: %d, numberUnavailable: %d}
                        """,
                        image,
                        observed,
                        updated,
                        unavailable));
    Pod pod = Manifests.parse(Pod.class, "metadata: {creationTimestamp: '%s'}", ago(newest));

    Deployment next =
        new AgentRolloutGate(set, List.of(pod), NOW)
            .pausing(deployment("new", null), Optional.of(deployment(proxy, paused)));

    assertThat(AgentRolloutGate.isPaused(next)).isEqualTo(waits);
  }

  private static Deployment deployment(String image, Integer minutesPaused) {
    return Manifests.parse(
        Deployment.class,
        "spec: {paused: %s, template: {spec: {containers: [{image: %s}]}}}\n"
            + "status: {conditions: [%s]}",
        minutesPaused != null,
        image,
        minutesPaused == null
            ? ""
            : "{reason: DeploymentPaused, lastUpdateTime: '" + ago(minutesPaused) + "'}");
  }

  private static Instant ago(int minutes) {
    return NOW.minus(Duration.ofMinutes(minutes));
  }
}
