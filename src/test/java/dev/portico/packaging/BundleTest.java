package dev.portico.packaging;

import static dev.portico.packaging.Bundle.CSV;
import static dev.portico.packaging.Bundle.texts;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** The rules of the Operator Framework's bundle validators. */
class BundleTest {
  private static final String SEMVER = "\\d+\\.\\d+\\.\\d+";
  private static final JsonNode OWNED = CSV.at("/spec/customresourcedefinitions/owned");
  private static final JsonNode STRATEGY = CSV.at("/spec/install/spec");

  @Test
  void theNameIsThePackageAndVersion() {
    String version = CSV.at("/spec/version").asText();

    assertThat(version).matches(SEMVER);
    assertThat(CSV.at("/metadata/name").asText()).isEqualTo("portico.v" + version);
    assertThat(CSV.at("/spec/minKubeVersion").asText()).matches(SEMVER);
    assertThat(CSV.at("/metadata/annotations/categories").asText()).isEqualTo("Networking");
    assertThat(CSV.at("/metadata/annotations/capabilities").asText())
        .isIn(
            "Basic Install", "Seamless Upgrades", "Full Lifecycle", "Deep Insights", "Auto Pilot");
    assertThat(Base64.getDecoder().decode(CSV.at("/spec/icon/0/base64data").asText()))
        .asString()
        .startsWith("<svg");
  }

  @Test
  void onlyItsOwnNamespaceIsSupported() {
    JsonNode modes = CSV.at("/spec/installModes");

    assertThat(texts(modes, "type")).hasSize(4).doesNotHaveDuplicates();
    assertThat(modes)
        .filteredOn(mode -> mode.path("supported").asBoolean())
        .extracting(mode -> mode.path("type").asText())
        .containsExactly("OwnNamespace");
    assertThat(CSV.at("/spec/install").toString()).doesNotContain("portico-system");
  }

  @Test
  void everyCrdIsOwnedDescribedAndHasAnExample() throws IOException {
    assertThat(names("CustomResourceDefinition"))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(texts(OWNED, "name"));
    assertThat(texts(Bundle.examples(), "kind"))
        .containsExactlyInAnyOrderElementsOf(texts(OWNED, "kind"));
    assertThat(OWNED)
        .allSatisfy(
            crd -> {
              assertThat(crd.path("description").textValue()).isNotBlank();
              assertThat(texts(crd.path("statusDescriptors"), "path")).contains("conditions");
              assertThat(crd.path("specDescriptors"))
                  .isNotEmpty()
                  .allSatisfy(
                      field ->
                          assertThat(field.path("description").textValue())
                              .as("%s", field)
                              .isNotBlank());
            });
  }

  @Test
  void containersRequestResourcesAndTheirImagesAreListed() {
    List<String> related = texts(CSV.at("/spec/relatedImages"), "image");

    assertThat(related)
        .isNotEmpty()
        .allMatch(image -> image.matches("[a-z0-9.:/-]+(:[\\w.-]+|@sha256:\\p{XDigit}{64})"));
    assertThat(STRATEGY.at("/deployments/0/spec/template/spec/containers"))
        .isNotEmpty()
        .allSatisfy(
            container -> {
              assertThat(container.at("/resources/requests").fieldNames())
                  .toIterable()
                  .contains("cpu", "memory");
              assertThat(related).contains(container.path("image").asText());
              assertThat(container.path("env"))
                  .filteredOn(
                      variable -> variable.path("name").asText().startsWith("RELATED_IMAGE_"))
                  .isNotEmpty()
                  .allMatch(variable -> related.contains(variable.path("value").asText()));
            });
  }

  @Test
  void olmMakesTheAccountsAndTheOperatorWritesNoRights() {
    assertThat(names("ServiceAccount")).isEmpty();
    assertThat(texts(STRATEGY.path("clusterPermissions"), "serviceAccountName"))
        .containsExactlyInAnyOrder("portico-operator", "portico-haproxy", "portico-agent");
    assertThat(STRATEGY.toString()).doesNotContain("rbac.authorization.k8s.io", "\"*\"");
  }

  @Test
  void theDockerfileHasTheAnnotationsAsLabels() throws IOException {
    List<String> labels =
        Bundle.read(Bundle.DIRECTORY.resolve("metadata/annotations.yaml"))
            .path("annotations")
            .propertyStream()
            .map(entry -> "LABEL " + entry.getKey() + "=" + entry.getValue().asText())
            .toList();

    assertThat(labels)
        .hasSize(6)
        .contains("LABEL operators.operatorframework.io.bundle.mediatype.v1=registry+v1");
    assertThat(Files.readAllLines(Bundle.DIRECTORY.resolve("bundle.Dockerfile")))
        .startsWith("FROM scratch")
        .containsAll(labels);
  }

  @Test
  void theCatalogLeadsFromItsDefaultChannelToThisBundle() throws IOException {
    Map<String, JsonNode> entries =
        new ObjectMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(
                    Bundle.DIRECTORY.resolve("catalog/portico/catalog.json").toFile())
                .readAll()
                .stream()
                .collect(Collectors.toMap(entry -> entry.path("schema").asText(), entry -> entry));
    JsonNode name = CSV.at("/metadata/name");

    assertThat(entries.get("olm.package").path("defaultChannel"))
        .isEqualTo(entries.get("olm.channel").path("name"));
    assertThat(entries.get("olm.channel").at("/entries/0/name")).isEqualTo(name);
    assertThat(entries.get("olm.bundle").path("name")).isEqualTo(name);
    assertThat(entries.get("olm.bundle").at("/properties/0/value/version"))
        .isEqualTo(CSV.at("/spec/version"));
    assertThat(entries.get("olm.bundle").path("properties"))
        .filteredOn(property -> property.path("type").asText().equals("olm.csv.metadata"))
        .extracting(property -> property.at("/value/installModes"))
        .containsExactly(CSV.at("/spec/installModes"));
  }

  @Test
  void compressedItFitsAConfigMap() throws IOException {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    for (Path file : Bundle.files(Bundle.MANIFESTS)) {
      try (OutputStream gzip = new GZIPOutputStream(compressed)) {
        Files.copy(file, gzip);
      }
    }

    assertThat(Base64.getEncoder().encode(compressed.toByteArray()).length).isLessThan(1 << 20);
  }

  private static List<String> names(String kind) {
    return Bundle.manifests().stream()
        .filter(object -> object.path("kind").asText().equals(kind))
        .map(object -> object.at("/metadata/name").asText())
        .toList();
  }
}
