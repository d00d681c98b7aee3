package dev.portico.cli.diagnosis;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.NodeAgent;
import dev.portico.api.RouteTable;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks that the cluster has Portico's CRDs. Without one, its objects only seem to be absent. */
public final class DefinitionsLink {
  /** Those that Ingresses are served through. */
  public static final List<Class<? extends HasMetadata>> FOR_INGRESSES =
      List.of(LoadBalancerClass.class, LoadBalancer.class, RouteTable.class);

  public static final List<Class<? extends HasMetadata>> ALL =
      Stream.concat(
              FOR_INGRESSES.stream(),
              Stream.of(AddressPool.class, NodeAgent.class, APIServiceMonitor.class))
          .toList();

  private DefinitionsLink() {}

  /** Empty unless one is known to be missing. */
  public static Optional<ChainLink> broken(
      DiagnosisContext context, List<Class<? extends HasMetadata>> kinds) {
    List<String> missing =
        kinds.stream()
            .filter(kind -> isMissing(context, kind))
            .map(HasMetadata::getFullResourceName)
            .toList();
    return missing.isEmpty()
        ? Optional.empty()
        : Optional.of(
            ChainLink.broken(
                "definitions",
                "CrdMissing",
                "The cluster has no CRD for "
                    + Wording.join(missing)
                    + ", so nothing that needs "
                    + (missing.size() == 1 ? "it" : "them")
                    + " is served.",
                "Apply Portico's crds/ again, or reinstall it."));
  }

  /** Whoever may not list all namespaces is refused before the kind is looked for. */
  private static boolean isMissing(DiagnosisContext context, Class<? extends HasMetadata> kind) {
    ReadResult<?> all = context.lookup().listAll(kind);
    return (all.isDenied() && Namespaced.class.isAssignableFrom(kind))
        ? context.lookup().list(kind, context.namespace()).unknownKind()
        : all.unknownKind();
  }
}
