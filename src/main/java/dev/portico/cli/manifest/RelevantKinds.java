package dev.portico.cli.manifest;

import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.NodeAgent;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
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

/** The kinds that affect a load balancer. Other valid kinds are skipped. */
final class RelevantKinds {
  private static final List<Class<? extends HasMetadata>> READ =
      List.of(
          Ingress.class,
          IngressClass.class,
          LoadBalancerClass.class,
          AddressPool.class,
          NodeAgent.class,
          Service.class,
          Secret.class,
          ConfigMap.class,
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

  private RelevantKinds() {}

  static boolean isClusterScoped(String kind) {
    return BY_KIND.containsKey(kind)
        ? !Namespaced.class.isAssignableFrom(BY_KIND.get(kind))
        : kind.endsWith("Class");
  }

  /**
   * The kind's Java type. It is empty for an unrelated kind, and for one that the API server would
   * reject, which is also reported.
   */
  static Optional<Class<? extends HasMetadata>> of(
      String apiVersion, String kind, Consumer<FieldError> errors) {
    Class<? extends HasMetadata> type = BY_KIND.get(kind);
    if (type != null) {
      String served = HasMetadata.getApiVersion(type);
      if (apiVersion.equals(served) || ALSO_SERVED.contains(apiVersion + " " + kind)) {
        return Optional.of(type);
      }
      if (isMeantAs(apiVersion, served) || ServedKinds.knows(apiVersion)) {
        errors.accept(unserved(apiVersion, kind, served));
      }
    } else {
      ServedKinds.check(apiVersion, kind).ifPresent(errors);
    }
    return Optional.empty();
  }

  /** Other projects have a Service or an Ingress too, in groups with names of their own. */
  private static boolean isMeantAs(String apiVersion, String served) {
    String group = group(apiVersion);
    return !group.contains(".")
        || SpellingSuggestions.nearest(group, List.of(group(served))).isPresent();
  }

  private static String group(String apiVersion) {
    return apiVersion.substring(0, Math.max(apiVersion.indexOf('/'), 0));
  }

  private static FieldError unserved(String apiVersion, String kind, String served) {
    boolean retiredIngress = kind.equals("Ingress") && apiVersion.endsWith("/v1beta1");
    return new FieldError(
        Reason.UNSERVED_VERSION,
        "apiVersion",
        ObjectField.quote(apiVersion)
            + (retiredIngress ? " was retired in Kubernetes 1.22" : " does not serve this kind"),
        "Use "
            + served
            + (retiredIngress
                ? ", with a pathType for each path, and service.name and service.port in place of"
                    + " serviceName and servicePort"
                : ""));
  }
}
