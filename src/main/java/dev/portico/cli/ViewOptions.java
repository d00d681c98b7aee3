package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Names;
import dev.portico.diagnosis.StoreLookup;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.live.ClusterLookup;
import dev.portico.offline.Rehearsal;
import io.fabric8.kubernetes.client.Config;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the commands that look at a cluster. */
final class ViewOptions {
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
      description = "Where the operator runs. Default: " + Names.DEFAULT_NAMESPACE + ".")
  String porticoNamespace = Names.DEFAULT_NAMESPACE;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "One of ${COMPLETION-CANDIDATES}.")
  @Nullable Format format;

  <T> T live(Function<Viewpoint, T> question) {
    Config config = kubeconfig.load();
    String own = namespaceOr(requireNonNullElse(config.getNamespace(), ""));
    try (ClusterLookup lookup = KubeconfigOptions.client(() -> new ClusterLookup(config))) {
      return question.apply(
          new Viewpoint(
              lookup,
              true,
              own,
              scope(),
              ManifestOptions.namespace(porticoNamespace),
              Instant.now()));
    }
  }

  Viewpoint offline(Rehearsal rehearsal) {
    return new Viewpoint(
        new StoreLookup(rehearsal.cluster()),
        false,
        namespaceOr(""),
        scope(),
        Names.DEFAULT_NAMESPACE,
        Instant.now());
  }

  private String namespaceOr(String ofContext) {
    return ManifestOptions.namespace(requireNonNullElse(namespace, ofContext));
  }

  private Viewpoint.Scope scope() {
    if (allNamespaces) {
      return Viewpoint.Scope.ALL;
    }
    return namespace == null ? Viewpoint.Scope.WIDEST : Viewpoint.Scope.ONE;
  }
}
