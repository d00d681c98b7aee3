package dev.portico.cli.migrate.source;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ClusterLookup;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.manifest.Manifest;
import dev.portico.cli.manifest.ManifestProblem;
import dev.portico.cli.manifest.ManifestSet;
import dev.portico.cli.manifest.SourceLocation;
import dev.portico.cli.manifest.UntypedObject;
import dev.portico.cli.plan.PlanSummary;
import dev.portico.cli.plan.SimulatedCluster;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StoredMessages;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The objects of a cluster or of some files. It notes each read that is forbidden. */
public final class MigrationSource {
  private final DiagnosisContext context;
  private final ManifestSet files;
  private final BiFunction<String, String, ReadResult<UntypedObject>> untyped;
  private final Map<ObjectField, Function<String, SourceLocation>> lines = new HashMap<>();
  private final Set<ObjectField> read = new LinkedHashSet<>();
  private final Set<String> denials = new LinkedHashSet<>();

  private MigrationSource(
      DiagnosisContext context,
      ManifestSet files,
      BiFunction<String, String, ReadResult<UntypedObject>> untyped) {
    this.context = context;
    this.files = files;
    this.untyped = untyped;
    files.manifests().forEach(each -> lines.put(ObjectField.of(each.object(), ""), each::location));
    files.untyped().forEach((object, locator) -> lines.put(object.field(""), locator));
  }

  public static MigrationSource ofCluster(
      ClusterLookup lookup, String namespace, DiagnosisContext.Scope scope, Instant now) {
    return new MigrationSource(
        new DiagnosisContext(lookup, true, namespace, scope, StoredNames.DEFAULT_NAMESPACE, now),
        ManifestSet.EMPTY,
        (apiVersion, kind) -> {
          String plural = kind.toLowerCase(Locale.ROOT).replaceFirst("y$", "ie") + "s";
          ReadResult<JsonNode> trees = lookup.listUntyped(apiVersion, plural);
          return new ReadResult<>(
              trees.items().stream().map(tree -> untyped(kind, tree)).toList(),
              trees.denial(),
              trees.unknownKind());
        });
  }

  public static MigrationSource ofFiles(ManifestSet files, Instant now) {
    ObjectStore store =
        SimulatedCluster.admitted(files.manifests().stream().map(Manifest::object).toList());
    return new MigrationSource(
        new DiagnosisContext(
            new StoreLookup(store),
            false,
            "",
            DiagnosisContext.Scope.ALL,
            StoredNames.DEFAULT_NAMESPACE,
            now),
        files,
        (apiVersion, kind) ->
            ReadResult.of(
                List.copyOf(
                    // As on applying them, the last of a name counts.
                    files.untyped().keySet().stream()
                        .filter(each -> each.kind().equals(kind))
                        .collect(
                            Collectors.toMap(
                                UntypedObject::key,
                                each -> each,
                                (first, last) -> last,
                                TreeMap::new))
                        .values())));
  }

  public boolean live() {
    return context.live();
  }

  public Instant now() {
    return context.now();
  }

  public boolean isInScope(ObjectKey ingress) {
    return context.isInScope(ingress);
  }

  /**
   * All that the user may read, even with -n, since a host's holder may be in another namespace.
   */
  public List<Ingress> ingresses() {
    DiagnosisContext.ScopedList<Ingress> listed = context.listWidest(Ingress.class);
    if (listed.result().isDenied()) {
      throw new DiagnosisException(
          listed.result().denial().orElseThrow() + " Name your namespace with -n.");
    }
    listed
        .limitedTo()
        .ifPresent(
            namespace ->
                denials.add(
                    "You may list Ingresses only in namespace "
                        + namespace
                        + ", so the class may lack what others need."));
    return listed.result().items().stream().filter(each -> !each.isMarkedForDeletion()).toList();
  }

  /** Those of all namespaces, or if that is forbidden, of the one where they usually are. */
  public <T extends HasMetadata> ReadResult<T> list(Class<T> type, String usualNamespace) {
    ReadResult<T> all = noted(context.lookup().listAll(type));
    return all.isDenied() && !usualNamespace.isEmpty()
        ? context.lookup().list(type, usualNamespace)
        : all;
  }

  /** For finding one by its looks. A cluster has too many to read them all. */
  public List<ConfigMap> configMaps(String usualNamespace) {
    return noted(context.lookup().list(ConfigMap.class, live() ? usualNamespace : "")).items();
  }

  public <T extends HasMetadata> ReadResult<T> get(Class<T> type, ObjectKey key) {
    read.add(new ObjectField(HasMetadata.getKind(type), key, ""));
    return noted(context.lookup().get(type, key));
  }

  /** Whether an object that was not found may exist all the same. Files seldom hold everything. */
  public boolean isUnknown(ReadResult<?> result) {
    return result.items().isEmpty() && (result.isDenied() || !live());
  }

  /** Ends a sentence about an object that was not found. */
  public String whyMissing(ReadResult<?> result) {
    if (!live()) {
      return "is not in the input";
    }
    return result.isDenied() ? "may not be read" : "does not exist";
  }

  public ReadResult<UntypedObject> untyped(String apiVersion, String kind) {
    return noted(untyped.apply(apiVersion, kind));
  }

  /** The names of those that match now. */
  public List<String> namespaces(LabelSelector selector) {
    return untyped("v1", "Namespace").items().stream()
        .filter(
            namespace -> {
              Map<String, String> labels = new HashMap<>(namespace.labels());
              labels.put("kubernetes.io/metadata.name", namespace.key().name());
              return selector.matches(labels);
            })
        .map(namespace -> namespace.key().name())
        .toList();
  }

  /** The running and the stopped containers of Deployments and DaemonSets. */
  public List<WorkloadContainer> containers(String usualNamespace) {
    return Stream.<HasMetadata>concat(
            list(Deployment.class, usualNamespace).items().stream(),
            list(DaemonSet.class, usualNamespace).items().stream())
        .flatMap(WorkloadContainer::of)
        .toList();
  }

  /** What is wrong in the files. Call it last, since a ConfigMap counts once it has been read. */
  public List<Finding> inputProblems() {
    return files.problemsWith(read).stream().map(PlanSummary::finding).toList();
  }

  public List<String> denials() {
    return List.copyOf(denials);
  }

  /** With the file and line of its field, if that object is in the input. */
  public Finding finding(Problem problem) {
    return PlanSummary.finding(
        new ManifestProblem(
            problem,
            StoredMessages.partsOf(problem)
                .field()
                .flatMap(
                    field ->
                        Optional.ofNullable(
                                lines.get(new ObjectField(field.kind(), field.object(), "")))
                            .map(locator -> locator.apply(field.path())))));
  }

  private <T> ReadResult<T> noted(ReadResult<T> result) {
    result.denial().ifPresent(denials::add);
    return result;
  }

  private static UntypedObject untyped(String kind, JsonNode tree) {
    JsonNode metadata = tree.path("metadata");
    return new UntypedObject(
        kind,
        new ObjectKey(metadata.path("namespace").asText(), metadata.path("name").asText()),
        tree);
  }
}
