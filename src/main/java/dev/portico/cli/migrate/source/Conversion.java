package dev.portico.cli.migrate.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.kube.client.LazyModels;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Collects what comes of converting the old products' objects. */
public final class Conversion {
  public static final ObjectMapper JSON = new ObjectMapper().registerModule(LazyModels.module());

  /**
   * One Ingress under its new class.
   *
   * @param unchecked the objects that it names and that could not be read
   */
  public record TriedIngress(
      ObjectKey key,
      String loadBalancerClass,
      List<Problem> problems,
      List<ObjectField> unchecked) {}

  public final List<String> found = new ArrayList<>();
  public final List<TriedIngress> ingresses = new ArrayList<>();
  public final List<ObjectKey> otherIngresses = new ArrayList<>();
  public final List<Problem> problems = new ArrayList<>();
  public final List<JsonNode> manifests = new ArrayList<>();

  /** A tree, since a typed object would print every default. */
  public static ObjectNode manifest(Class<? extends HasMetadata> type, ObjectKey key) {
    ObjectNode tree =
        JSON.createObjectNode()
            .put("apiVersion", HasMetadata.getApiVersion(type))
            .put("kind", HasMetadata.getKind(type));
    ObjectNode metadata = tree.putObject("metadata").put("name", key.name());
    if (!key.namespace().isEmpty()) {
      metadata.put("namespace", key.namespace());
    }
    return tree;
  }

  /** Leaves out null, and an empty list or map. */
  public static void set(ObjectNode parent, String field, @Nullable Object value) {
    JsonNode tree = value == null ? JSON.nullNode() : JSON.valueToTree(value);
    if (!tree.isNull() && !(tree.isContainerNode() && tree.isEmpty())) {
      parent.set(field, tree);
    }
  }

  /** The wanted name, or that with a number, so that applying the manifests replaces nothing. */
  public String freeName(String kind, ObjectKey wanted, Predicate<ObjectKey> taken) {
    return IntStream.iterate(1, number -> number + 1)
        .mapToObj(number -> number == 1 ? wanted : wanted.sibling(wanted.name() + "-" + number))
        .filter(key -> !holds(kind, key) && !taken.test(key))
        .findFirst()
        .orElseThrow()
        .name();
  }

  public boolean holds(String kind, ObjectKey key) {
    return manifests.stream()
        .anyMatch(
            each ->
                each.path("kind").asText().equals(kind)
                    && each.at("/metadata/name").asText().equals(key.name())
                    && each.at("/metadata/namespace").asText().equals(key.namespace()));
  }
}
