package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.kube.client.LazyModels;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads manifests. An invalid object is skipped; a syntax error skips the rest of its file. */
public final class ManifestReader {
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .registerModule(LazyModels.module())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  private static final ModelSchema SCHEMA = new ModelSchema(JSON);

  private final String namespace;
  private final Map<ObjectField, Manifest> manifests = new LinkedHashMap<>();
  private final List<ManifestProblem> problems = new ArrayList<>();
  private final Map<ObjectKey, List<ManifestProblem>> ofConfigMaps = new HashMap<>();
  private final BiPredicate<String, String> keepsUntyped;
  private final Map<UntypedObject, Function<String, SourceLocation>> untyped =
      new LinkedHashMap<>();
  private final List<String> emptyFiles = new ArrayList<>();
  private final InputLimits limits = new InputLimits();
  private boolean anyDocument;

  private ManifestReader(String namespace, BiPredicate<String, String> keepsUntyped) {
    this.keepsUntyped = keepsUntyped;
    this.namespace = namespace;
  }

  /** The namespace is for objects that name none. */
  public static ManifestSet read(List<InputFiles.Source> sources, String namespace) {
    return read(sources, namespace, (apiVersion, kind) -> false);
  }

  /** Also keeps the objects whose apiVersion and kind pass the test, as they are. */
  public static ManifestSet read(
      List<InputFiles.Source> sources, String namespace, BiPredicate<String, String> keepsUntyped) {
    ManifestReader reader = new ManifestReader(namespace, keepsUntyped);
    sources.forEach(reader.limits::addFile);
    // All is parsed first, so that no time goes into input that is then refused.
    sources.stream()
        .flatMap(source -> reader.documents(source).stream())
        .toList()
        .forEach(reader::add);
    if (!reader.anyDocument && reader.problems.isEmpty()) {
      // This happens when an earlier command in a pipe has failed.
      throw new InputException("The input is empty.");
    }
    reader.emptyFiles.forEach(reader::reportEmpty);
    return new ManifestSet(
        List.copyOf(reader.manifests.values()),
        List.copyOf(reader.problems),
        reader.ofConfigMaps,
        reader.untyped);
  }

  /** A failed export leaves an empty file, and the plan would silently lack its objects. */
  private void reportEmpty(String file) {
    report(
        ManifestProblem.withoutObject(
            Reason.NOT_AN_OBJECT,
            new SourceLocation(file, 1),
            "The file is empty",
            "Write it again, or leave it out of the input"));
  }

  private List<ParsedDocument> documents(InputFiles.Source source) {
    StringWriter decoded = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(source.content()))) {
      reader.transferTo(decoded);
    } catch (IOException e) {
      report(
          ManifestProblem.withoutObject(
              Reason.INVALID_SYNTAX,
              new SourceLocation(source.name(), 1),
              "The file is neither UTF-8 nor UTF-16 with a byte order mark",
              "Save it as UTF-8"));
      return List.of();
    }
    // Files that were joined keep their byte order marks, and kubectl takes those.
    String text = decoded.toString().replace("\n\uFEFF", "\n");
    if (text.isBlank()) {
      emptyFiles.add(source.name());
    }
    return limits
        .attempt(() -> JsonDocuments.parse(source.name(), text, limits, this::report))
        .orElseGet(() -> YamlDocuments.parse(source.name(), text, limits, this::report));
  }

  private void add(ParsedDocument document) {
    JsonNode tree = document.tree();
    if (tree.isNull()) {
      return;
    }
    anyDocument = true;
    String kind = tree.path("kind").asText("");
    if (tree.isArray()) {
      document.items(tree).forEach(this::add);
    } else if (kind.endsWith("List") && tree.path("items").isArray()) {
      for (ParsedDocument item : document.items(tree.get("items")).toList()) {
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
      report(
          ManifestProblem.withoutObject(
              Reason.MISSING_FIELD,
              document.start(),
              "The object has no " + (kind.isEmpty() ? "kind" : "apiVersion"),
              "Add it, or check its spelling"));
    } else {
      report(
          ManifestProblem.withoutObject(
              Reason.NOT_AN_OBJECT,
              document.start(),
              "This is not a Kubernetes object, so it is passed over",
              "Leave it out of the input"));
    }
  }

  private void addObject(ParsedDocument document, String kind) {
    ObjectNode tree = (ObjectNode) document.tree();
    JsonNode metadata = tree.path("metadata");
    String name = nameIn(metadata.path("name"), "(unnamed)");
    ObjectKey key =
        new ObjectKey(
            RelevantKinds.isClusterScoped(kind)
                ? ""
                : nameIn(metadata.path("namespace"), namespace),
            name);
    Function<String, SourceLocation> locator = document.locator();
    if (keepsUntyped.test(tree.path("apiVersion").asText(), kind)) {
      untyped.put(new UntypedObject(kind, key, tree), locator);
      return;
    }
    Map<String, FieldError> errors = new LinkedHashMap<>();
    Consumer<FieldError> onError =
        each -> {
          errors.putIfAbsent(each.path(), each);
          if (errors.size() > InputLimits.MAX_PROBLEMS && !kind.equals("ConfigMap")) {
            errors.values().forEach(error -> report(locator, kind, key, error));
          }
        };
    RelevantKinds.of(tree.path("apiVersion").asText(), kind, onError)
        .flatMap(type -> bind(tree, type, key, onError))
        .ifPresent(object -> keep(new ObjectField(kind, key, ""), new Manifest(object, locator)));
    FieldError.withoutConsequences(errors.values())
        .forEach(error -> report(locator, kind, key, error));
  }

  private void report(
      Function<String, SourceLocation> locator, String kind, ObjectKey key, FieldError error) {
    ObjectField field = new ObjectField(kind, key, error.path());
    report(
        field,
        ManifestProblem.at(
            locator.apply(error.path()), error.reason().at(field, error.fault(), error.remedy())));
  }

  /** Most ConfigMaps are an application's own, and have nothing to do with a load balancer. */
  private void report(ObjectField field, ManifestProblem problem) {
    if (field.kind().equals("ConfigMap")) {
      ofConfigMaps.computeIfAbsent(field.object(), unused -> new ArrayList<>()).add(problem);
    } else {
      report(problem);
    }
  }

  private void report(ManifestProblem problem) {
    problems.add(problem);
    if (problems.size() > InputLimits.MAX_PROBLEMS) {
      throw InputLimits.tooFaulty(problems.get(0));
    }
  }

  private Optional<HasMetadata> bind(
      ObjectNode tree,
      Class<? extends HasMetadata> type,
      ObjectKey key,
      Consumer<FieldError> onError) {
    JsonNode given = tree.at("/status/loadBalancer");
    tree.remove("status");
    if (type == Service.class && given.isObject()) {
      // In a dump, these are the addresses that a pool would take over.
      tree.putObject("status").set("loadBalancer", given);
    }
    if (tree.get("metadata") instanceof ObjectNode metadata) {
      metadata.remove("managedFields");
    }
    // A ConfigMap's log formats and snippets have variables of their own.
    if (type != ConfigMap.class) {
      TemplatePlaceholders.find(tree, "", onError);
    }
    if (!SchemaCheck.passes(tree, JSON.constructType(type), SCHEMA, onError)) {
      return Optional.empty();
    }
    if (tree.at("/metadata/name").asText().isEmpty()) {
      // A Job or a test Pod may ask for a generated name, and nothing can refer to it.
      if (type == Ingress.class || tree.at("/metadata/generateName").asText().isEmpty()) {
        onError.accept(FieldError.missing("metadata.name", "Add it"));
      }
      return Optional.empty();
    }
    HasMetadata object = JSON.convertValue(tree, type);
    object.getMetadata().setNamespace(object instanceof Namespaced ? key.namespace() : null);
    ApiDefaults.apply(object);
    return Optional.of(object).filter(unused -> ApiValidation.passes(object, onError));
  }

  private void keep(ObjectField identity, Manifest manifest) {
    Manifest earlier = manifests.put(identity, manifest);
    if (manifests.size() > InputLimits.MAX_OBJECTS) {
      throw InputLimits.past(manifest.location("").file(), InputLimits.MAX_OBJECTS + " objects");
    }
    if (earlier != null
        && !JSON.valueToTree(earlier.object()).equals(JSON.valueToTree(manifest.object()))) {
      report(
          identity,
          ManifestProblem.at(
              manifest.location(""),
              Reason.DUPLICATE_OBJECT.at(
                  identity,
                  "it replaces the one at " + earlier.location(""),
                  "Remove or rename one of the two")));
    }
  }

  /** Every message repeats it, so one that is too long to be valid is cut. */
  private static String nameIn(JsonNode field, String otherwise) {
    String name = ApiDefaults.orElse(field.asText(""), otherwise);
    return name.substring(0, Math.min(name.length(), 256));
  }
}
