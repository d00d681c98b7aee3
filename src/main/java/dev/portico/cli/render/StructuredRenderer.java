package dev.portico.cli.render;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.cli.report.CommandReport;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.stream.Collectors;

/** Renders reports and resources as JSON or YAML. */
public final class StructuredRenderer {
  /** It quotes every string, so that none can be read as something else. */
  private static final YAMLMapper MAPPER =
      YAMLMapper.builder().disable(YAMLGenerator.Feature.SPLIT_LINES).build();

  private StructuredRenderer() {}

  public static String json(CommandReport report) {
    return MAPPER.valueToTree(report).toPrettyString() + "\n";
  }

  public static String yaml(CommandReport report) {
    return document(MAPPER.valueToTree(report));
  }

  /** One document for each, as they would be applied: without a status. */
  public static String yaml(List<HasMetadata> resources) {
    StringBuilder text = new StringBuilder();
    for (HasMetadata resource : resources) {
      ObjectNode tree =
          MAPPER
              .createObjectNode()
              .put("apiVersion", resource.getApiVersion())
              .put("kind", resource.getKind());
      tree.setAll(MAPPER.<ObjectNode>valueToTree(resource));
      tree.remove("status");
      text.append(document(tree));
    }
    return text.toString();
  }

  public static String manifests(List<JsonNode> trees) {
    return trees.stream().map(StructuredRenderer::document).collect(Collectors.joining());
  }

  private static String document(JsonNode tree) {
    try {
      return MAPPER.writeValueAsString(tree);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("A tree can always be written", e);
    }
  }
}
