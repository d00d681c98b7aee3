package dev.portico.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.OfflineCluster;
import dev.portico.testing.RoutingCase;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The routing cases through the pure functions. RoutingCasesIT sends them as real requests. */
class RoutingCasesTest {
  @ParameterizedTest
  @MethodSource("dev.portico.testing.RoutingCase#all")
  void requestsGoWhereExpected(RoutingCase routingCase) {
    OfflineCluster cluster = new OfflineCluster();
    routingCase.input().forEach(cluster::put);

    assertThat(routingCase.answers(cluster::answer)).isEqualTo(routingCase.expected().requests());
    assertThat(routingCase.reasons(key -> cluster.problems(key.toString())))
        .isEqualTo(routingCase.expected().problems());
  }

  @ParameterizedTest
  @MethodSource("dev.portico.testing.RoutingCase#all")
  void planAndExplainSayTheSameOfTheFiles(RoutingCase routingCase) {
    assertThat(routingCase.explained()).isEqualTo(routingCase.expected().requests());
    assertThat(routingCase.planned()).isEqualTo(routingCase.expected().problems());
  }
}
