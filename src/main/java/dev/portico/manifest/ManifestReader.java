package dev.portico.manifest;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.kube.client.LazyModels;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A fault costs only its own object, or in the syntax, the rest of its file. */
public final class ManifestReader {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .registerModule(LazyModels.module())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  private static final Schema SCHEMA = new Schema(JSON);

  private final String namespace;
  private final Map<Field, Manifest> manifests = new LinkedHashMap<>();
  private final List<Flaw> flaws = new ArrayList<>();
  private boolean anyDocument;

  private ManifestReader(String namespace) {
    this.namespace = namespace;
  }

  /** The namespace is for objects that name none. */
  public static Input read(List<InputFiles.Source> sources, String namespace) {
    ManifestReader reader = new ManifestReader(namespace);
    sources.forEach(source -> reader.documents(source).forEach(reader::add));
    if (!reader.anyDocument && reader.flaws.isEmpty()) {
      // As when the command before it in a pipe has failed.
      throw new InputRefused("The input is empty.");
    }
    return new Input(List.copyOf(reader.manifests.values()), List.copyOf(reader.flaws));
  }

  private List<Document> documents(InputFiles.Source source) {
    StringWriter decoded = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(source.content()))) {
      reader.transferTo(decoded);
    } catch (IOException e) {
      flaws.add(
          ManifestReason.INVALID_SYNTAX.at(
              new Place(source.name(), 1),
              "The file is neither UTF-8 nor UTF-16 with a byte order mark",
              "Save it as UTF-8"));
      return List.of();
    }
    // Files that were joined keep their byte order marks, and kubectl takes those.
    String text = decoded.toString().replace("\n\uFEFF", "\n");
    return JsonDocuments.parse(source.name(), text, flaws::add)
        .orElseGet(() -> YamlDocuments.parse(source.name(), text, flaws::add));
  }

  private void add(Document document) {
    JsonNode tree = document.tree();
    if (tree.isNull()) {
      return;
    }
    anyDocument = true;
    String kind = tree.path("kind").asText("");
    if (tree.isArray()) {
      document.items(tree).forEach(this::add);
    } else if (kind.endsWith("List") && tree.path("items").isArray()) {
      for (Document item : document.items(tree.get("items"))) {
        // The API server leaves these out of the items of an IngressList.
        if (item.tree() instanceof ObjectNode object && !kind.equals("List")) {
          object.putIfAbsent("kind", object.textNode(kind.replaceFirst("List$", "")));
          object.putIfAbsent("apiVersion", tree.path("apiVersion"));
        }
        add(item);
      }
    } else if (!kind.isEmpty() && !tree.path("apiVersion").asText("").isEmpty()) {
      addObject(document, kind);
    } else if (tree.has("metadata") || tree.has("spec") || !kind.isEmpty()) {
      flaws.add(
          ManifestReason.MISSING_FIELD.at(
              document.place(""),
              "The object has no " + (kind.isEmpty() ? "kind" : "apiVersion"),
              "Add it, or check its spelling"));
    } else {
      flaws.add(
          ManifestReason.NOT_AN_OBJECT.at(
              document.place(""),
              "This is not a Kubernetes object, so it is passed over",
              "Leave it out of the input"));
    }
  }

  private void addObject(Document document, String kind) {
    ObjectNode tree = (ObjectNode) document.tree();
    JsonNode metadata = tree.path("metadata");
    String name = Defaults.orElse(metadata.path("name").asText(""), "(unnamed)");
    ObjectKey key =
        new ObjectKey(
            kind.endsWith("Class")
                ? ""
                : Defaults.orElse(metadata.path("namespace").asText(""), namespace),
            name);
    Map<String, Complaint> complaints = new LinkedHashMap<>();
    Consumer<Complaint> complain = each -> complaints.putIfAbsent(each.path(), each);
    Kinds.of(tree.path("apiVersion").asText(), kind, complain)
        .flatMap(type -> bind(tree, type, key, complain))
        .ifPresent(object -> keep(new Field(kind, key, ""), new Manifest(object, document)));
    for (Complaint each : complaints.values()) {
      if (complaints.values().stream().anyMatch(each::followsFrom)) {
        continue;
      }
      flaws.add(
          Flaw.at(
              document.place(each.path()),
              each.reason().at(new Field(kind, key, each.path()), each.fault(), each.remedy())));
    }
  }

  private Optional<HasMetadata> bind(
      ObjectNode tree,
      Class<? extends HasMetadata> type,
      ObjectKey key,
      Consumer<Complaint> complain) {
    tree.remove("status");
    if (tree.get("metadata") instanceof ObjectNode metadata) {
      metadata.remove("managedFields");
    }
    Variables.find(tree, "", complain);
    if (!ShapeCheck.passes(tree, JSON.constructType(type), SCHEMA, complain)) {
      return Optional.empty();
    }
    if (tree.at("/metadata/name").asText().isEmpty()) {
      // A Job or a test Pod may ask for a generated name, and nothing can refer to it.
      if (type == Ingress.class || tree.at("/metadata/generateName").asText().isEmpty()) {
        complain.accept(Complaint.missing("metadata.name", "Add it"));
      }
      return Optional.empty();
    }
    HasMetadata object = JSON.convertValue(tree, type);
    object.getMetadata().setNamespace(object instanceof Namespaced ? key.namespace() : null);
    Defaults.apply(object);
    return Optional.of(object).filter(unused -> Validation.passes(object, complain));
  }

  private void keep(Field identity, Manifest manifest) {
    Manifest earlier = manifests.put(identity, manifest);
    if (earlier != null
        && !JSON.valueToTree(earlier.object()).equals(JSON.valueToTree(manifest.object()))) {
      flaws.add(
          Flaw.at(
              manifest.place(""),
              ManifestReason.DUPLICATE_OBJECT.at(
                  identity,
                  "it replaces the one at " + earlier.place(""),
                  "Remove or rename one of the two")));
    }
  }
}
