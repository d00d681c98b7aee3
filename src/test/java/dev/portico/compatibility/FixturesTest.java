package dev.portico.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FixturesTest {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  @Test
  void everyFieldOfEveryCrdIsInAFixture() {
    List<Fixture> fixtures = Fixture.all();
    List<CrdField> fields = CrdField.all();

    assertThat(fields.stream().map(CrdField::kind).distinct())
        .containsExactlyInAnyOrderElementsOf(
            fixtures.stream().map(Fixture::kind).distinct().toList());
    assertThat(fields.stream().filter(field -> fixtures.stream().noneMatch(field::isSetIn)))
        .as("fields that need a new fixture, with another value than their default")
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("dev.portico.compatibility.Fixture#all")
  void theJavaTypesKeepEveryField(Fixture fixture) throws ClassNotFoundException {
    Class<?> type = Class.forName(StoredNames.class.getPackageName() + "." + fixture.kind());

    Object typed = JSON.convertValue(fixture.object(), type);

    assertThat(fixture.lostIn(JSON.unmarshal(JSON.asJson(typed), JsonNode.class)))
        .as("lost fields")
        .isEmpty();
  }
}
