package dev.portico.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExternalNameFaultTest {
  @Test
  void aReportStaysSmallAndKeepsTheWorstOfEachName() {
    Stream<Map.Entry<String, String>> many =
        IntStream.range(0, 5000).mapToObj(i -> Map.entry(i + ".example.test", "ExternalNameStale"));
    Stream<Map.Entry<String, String>> disputed =
        Stream.of(
            Map.entry("z.test", "ExternalNameStale"),
            Map.entry("z.test", "ExternalNameNotResolved"),
            Map.entry("z.test", "OfALaterRelease"));

    Map<String, String> report = ExternalNameFault.bounded(Stream.concat(many, disputed));

    assertThat(report).containsEntry("z.test", "ExternalNameNotResolved").hasSizeBetween(200, 300);
  }
}
