package dev.portico.soak;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SettleReportTest {
  @Test
  void addsUpEachCheckAndListsTheLastToHoldLast() {
    SettleReport report = new SettleReport(ofSeconds(100));
    report.failed("objects", "missing: a", ofSeconds(102));
    report.failed("kubelets", "pod b", ofSeconds(132));
    report.failed("objects", "missing: c", ofSeconds(135));

    assertThat(report.describe(ofSeconds(139)).lines())
        .containsExactly(
            "settled in 39.0 s, of which 4.0 s went to the checks that passed",
            "    waited 30.0 s for kubelets; last finding: pod b",
            "    waited 5.0 s for objects; last finding: missing: c");
  }
}
