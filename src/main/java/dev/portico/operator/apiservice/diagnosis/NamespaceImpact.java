package dev.portico.operator.apiservice.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.APIServiceMonitorStatus.Orphaned;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NamespaceCondition;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How a failing API and the cluster's namespaces bear on each other. */
public final class NamespaceImpact {
  public static final String DISCOVERY_FAILURE = "NamespaceDeletionDiscoveryFailure";

  private NamespaceImpact() {}

  /**
   * The namespaces whose controller blames this API, and while the API is unavailable, those that
   * it has not come to yet: any namespace is held up, whether or not it used the API.
   */
  public static List<String> blockedNamespaces(AggregatedApi api, List<Namespace> namespaces) {
    Pattern blame = Pattern.compile("(?<![\\w./-])" + Pattern.quote(api.groupVersion()) + ":");
    return namespaces.stream()
        .filter(Namespace::isMarkedForDeletion)
        .filter(
            namespace ->
                discovery(namespace)
                    .map(
                        said ->
                            ConditionValue.TRUE.equals(said.getStatus())
                                && blame.matcher(requireNonNullElse(said.getMessage(), "")).find())
                    .orElse(!api.isAvailable()))
        .map(namespace -> namespace.getMetadata().getName())
        .sorted()
        .toList();
  }

  /** Takes the namespace of the API's Service. */
  public static Optional<Orphaned> orphaned(
      ConditionValue reachable, Optional<Namespace> namespace) {
    if (!reachable.has(ApiServiceReason.SERVICE_NOT_FOUND)) {
      return Optional.empty();
    }
    return Optional.of(
        namespace.filter(each -> !each.isMarkedForDeletion()).isPresent()
            ? Orphaned.SERVICE_DELETED
            : Orphaned.NAMESPACE_DELETED);
  }

  private static Optional<NamespaceCondition> discovery(Namespace namespace) {
    return Stream.ofNullable(namespace.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(condition -> DISCOVERY_FAILURE.equals(condition.getType()))
        .findFirst();
  }
}
