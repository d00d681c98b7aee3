package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ClusterLookup;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.plan.OfflineRun;
import io.fabric8.kubernetes.client.Config;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that explain and status share. */
final class DiagnosisOptions {
  @Mixin KubeconfigOptions kubeconfig = new KubeconfigOptions();

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "The namespace that you ask about.")
  @Nullable String namespace;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "Looks in all of them, and fails if you may not.")
  boolean allNamespaces;

  @Option(
      names = "--portico-namespace",
      paramLabel = "NAME",
      description = "Where the operator runs. Default: " + StoredNames.DEFAULT_NAMESPACE + ".")
  String porticoNamespace = StoredNames.DEFAULT_NAMESPACE;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "One of ${COMPLETION-CANDIDATES}.")
  @Nullable OutputFormat format;

  <T> T live(Function<DiagnosisContext, T> diagnosis) {
    Config config = kubeconfig.load();
    String own = namespaceOr(requireNonNullElse(config.getNamespace(), ""));
    try (ClusterLookup lookup = KubeconfigOptions.client(() -> new ClusterLookup(config))) {
      return diagnosis.apply(
          new DiagnosisContext(
              lookup,
              true,
              own,
              scope(),
              ManifestOptions.namespace(porticoNamespace),
              Instant.now()));
    }
  }

  DiagnosisContext offline(OfflineRun run) {
    return new DiagnosisContext(
        new StoreLookup(run.cluster()),
        false,
        namespaceOr(""),
        scope(),
        StoredNames.DEFAULT_NAMESPACE,
        Instant.now());
  }

  private String namespaceOr(String ofContext) {
    return ManifestOptions.namespace(requireNonNullElse(namespace, ofContext));
  }

  private DiagnosisContext.Scope scope() {
    return DiagnosisContext.Scope.of(allNamespaces, namespace != null);
  }
}
