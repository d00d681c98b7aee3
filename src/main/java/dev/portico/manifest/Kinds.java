package dev.portico.manifest;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The kinds that bear on a load balancer. Any other is passed over. */
final class Kinds {
  private static final List<Class<? extends HasMetadata>> READ =
      List.of(
          Ingress.class,
          IngressClass.class,
          LoadBalancerClass.class,
          Service.class,
          Secret.class,
          Pod.class,
          Deployment.class,
          StatefulSet.class,
          DaemonSet.class,
          ReplicaSet.class,
          BackendConfig.class,
          FrontendConfig.class,
          ManagedCertificate.class);

  private static final Map<String, Class<? extends HasMetadata>> BY_KIND =
      READ.stream().collect(Collectors.toMap(HasMetadata::getKind, type -> type));

  /** GKE still serves the older versions of its kinds, with the same fields. */
  private static final Set<String> ALSO_SERVED =
      Set.of(
          "cloud.google.com/v1beta1 BackendConfig",
          "networking.gke.io/v1beta1 ManagedCertificate",
          "networking.gke.io/v1beta2 ManagedCertificate");

  private Kinds() {}

  /** Empty for an unrelated kind, and after a problem for one that the API server would refuse. */
  static Optional<Class<? extends HasMetadata>> of(
      String apiVersion, String kind, Consumer<Complaint> complaints) {
    Optional<String> meant = Spelling.nearest(kind, BY_KIND.keySet());
    if (meant.isEmpty()) {
      return Optional.empty();
    }
    Class<? extends HasMetadata> type = requireNonNull(BY_KIND.get(meant.get()));
    String served = HasMetadata.getApiVersion(type);
    boolean isServed = apiVersion.equals(served) || ALSO_SERVED.contains(apiVersion + " " + kind);
    if (!meant.get().equals(kind)) {
      if (isServed) {
        complaints.accept(
            new Complaint(
                ManifestReason.UNKNOWN_KIND,
                "kind",
                served + " has no such kind",
                "Write " + meant.get()));
      }
      return Optional.empty();
    }
    if (!isServed && isMeantAs(apiVersion, served)) {
      complaints.accept(unserved(apiVersion, kind, served));
    }
    return isServed ? Optional.of(type) : Optional.empty();
  }

  /** Other projects have a Service or an Ingress too, in groups with names of their own. */
  private static boolean isMeantAs(String apiVersion, String served) {
    String group = group(apiVersion);
    return !group.contains(".") || Spelling.nearest(group, List.of(group(served))).isPresent();
  }

  private static String group(String apiVersion) {
    return apiVersion.substring(0, Math.max(apiVersion.indexOf('/'), 0));
  }

  private static Complaint unserved(String apiVersion, String kind, String served) {
    boolean retiredIngress = kind.equals("Ingress") && apiVersion.endsWith("/v1beta1");
    return new Complaint(
        ManifestReason.UNSERVED_VERSION,
        "apiVersion",
        Field.quote(apiVersion)
            + (retiredIngress ? " was retired in Kubernetes 1.22" : " does not serve this kind"),
        "Use "
            + served
            + (retiredIngress
                ? ", with a pathType for each path, and service.name and service.port in place of"
                    + " serviceName and servicePort"
                : ""));
  }
}
