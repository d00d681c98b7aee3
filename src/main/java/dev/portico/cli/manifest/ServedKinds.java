package dev.portico.cli.manifest;

import dev.portico.problem.Reason;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Lists all kinds of the API versions that Portico reads, so that a typo can be recognized. */
final class ServedKinds {
  private static final Map<String, List<String>> BY_VERSION =
      Map.of(
          "v1",
          List.of(
              "Binding",
              "ComponentStatus",
              "Config",
              "ConfigMap",
              "Endpoints",
              "Event",
              "LimitRange",
              "Namespace",
              "Node",
              "PersistentVolume",
              "PersistentVolumeClaim",
              "Pod",
              "PodTemplate",
              "ReplicationController",
              "ResourceQuota",
              "Secret",
              "Service",
              "ServiceAccount"),
          "apps/v1",
          List.of("ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
          "networking.k8s.io/v1",
          List.of("IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"),
          "portico.dev/v1alpha1",
          List.of(
              "APIServiceMonitor",
              "AddressPool",
              "LoadBalancer",
              "LoadBalancerClass",
              "NodeAgent",
              "RouteTable"),
          "cloud.google.com/v1",
          List.of("BackendConfig", "ComputeClass"),
          "cloud.google.com/v1beta1",
          List.of("BackendConfig"),
          "networking.gke.io/v1",
          List.of(
              "GCPBackendPolicy",
              "GCPGatewayPolicy",
              "GKENetworkParamSet",
              "HealthCheckPolicy",
              "LBPolicy",
              "ManagedCertificate",
              "MultiClusterIngress",
              "MultiClusterService",
              "Network"),
          "networking.gke.io/v1beta1",
          List.of(
              "FrontendConfig",
              "ManagedCertificate",
              "MultiClusterIngress",
              "MultiClusterService",
              "ServiceAttachment",
              "ServiceNetworkEndpointGroup"),
          "networking.gke.io/v1beta2",
          List.of("ManagedCertificate"));

  private ServedKinds() {}

  static boolean knows(String apiVersion) {
    return BY_VERSION.containsKey(apiVersion);
  }

  /** Empty if the version has the kind, or is not a known one. */
  static Optional<FieldError> check(String apiVersion, String kind) {
    List<String> kinds = BY_VERSION.get(apiVersion);
    if (kinds == null || kind.equals("List") || kinds.contains(kind.replaceFirst("List$", ""))) {
      return Optional.empty();
    }
    Optional<String> meant = SpellingSuggestions.nearest(kind, kinds);
    // Google adds kinds to its groups with any release of GKE.
    if (meant.isEmpty() && apiVersion.matches("(cloud\\.google\\.com|networking\\.gke\\.io)/.*")) {
      return Optional.of(
          new FieldError(
              Reason.UNKNOWN_GKE_KIND,
              "kind",
              "Portico knows no such kind in " + apiVersion + ", so it is passed over",
              "Check its spelling"));
    }
    return Optional.of(
        new FieldError(
            Reason.UNKNOWN_KIND,
            "kind",
            apiVersion + " has no such kind",
            meant
                .map(name -> "Write " + name)
                .orElse("Correct the apiVersion, or write one of " + String.join(", ", kinds))));
  }
}
