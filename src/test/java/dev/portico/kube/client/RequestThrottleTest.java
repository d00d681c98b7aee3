package dev.portico.kube.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

class RequestThrottleTest {
  @Test
  void aProcessThatNeverWaitedExportsZeroForEachCause() throws InterruptedException {
    var metrics = new SimpleMeterRegistry();

    new RequestThrottle(10, metrics).acquire("services");

    assertThat(metrics.find("portico.api.held.seconds").counters())
        .extracting(counter -> counter.getId().getTag("cause"), Counter::count)
        .containsExactlyInAnyOrder(
            tuple("outage", 0.0), tuple("hint", 0.0), tuple("rate_limit", 0.0));
  }
}
