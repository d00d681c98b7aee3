package dev.portico.operator.apiservice.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiscoveryDocumentTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"kind\":\"APIResourceList\",\"groupVersion\":\"a.test/v1\",\"resources\":[]} |",
        "{\"resources\":[{\"kind\":\"Pod\",\"groupVersion\":\"b\",\"verbs\":[\"get\"]}]} |",
        "{\"kind\":\"APIResourceList\",\"resources\":null} |",
        "'' | is empty",
        "ok | is not a JSON object",
        "[{}] | is not a JSON object",
        "{\"resources\":[]}{} | is not a JSON object",
        "{\"resources\":[ | is cut short",
        "{\"paths\":[]} | is not an APIResourceList",
        "{\"kind\":\"Status\"} | is a \"Status\", not an APIResourceList",
        "{\"groupVersion\":\"b\\n\"} | describes \"b?\", not a.test/v1",
        "{\"resources\":{}} | has no list in resources"
      })
  void theVerdictIsTheSameHoweverTheDocumentIsSplit(String text, String fault) {
    byte[] bytes = text.getBytes(UTF_8);
    for (int size : List.of(1, 7, 1000)) {
      DiscoveryDocument document = new DiscoveryDocument("a.test/v1");
      for (int at = 0; at < bytes.length; at += size) {
        document.read(Arrays.copyOfRange(bytes, at, Math.min(at + size, bytes.length)));
      }
      assertThat(document.end()).isEqualTo(Optional.ofNullable(fault));
    }
  }
}
