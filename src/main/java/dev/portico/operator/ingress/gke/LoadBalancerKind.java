package dev.portico.operator.ingress.gke;

import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerClassSpec;

/** The kinds of load balancer, which differ in what they can do. */
public enum LoadBalancerKind {
  HAPROXY("HAProxy"),
  GLOBAL("a global external load balancer"),
  REGIONAL("a regional internal load balancer"),
  MULTI_CLUSTER("a multi-cluster class");

  private final String description;

  LoadBalancerKind(String description) {
    this.description = description;
  }

  public static LoadBalancerKind of(LoadBalancerClassSpec classSpec) {
    GcpSettings gcp = classSpec.gcp();
    if (gcp == null) {
      return HAPROXY;
    }
    return switch (gcp.scheme()) {
      case GLOBAL_EXTERNAL -> GLOBAL;
      case REGIONAL_INTERNAL -> REGIONAL;
      case MULTI_CLUSTER -> MULTI_CLUSTER;
    };
  }

  public boolean isCloud() {
    return this != HAPROXY;
  }

  /** Whether Portico makes backend services and a front end in the cloud. */
  public boolean isCloudProxy() {
    return this == GLOBAL || this == REGIONAL;
  }

  /** The kind as a phrase for messages. */
  public String describe() {
    return description;
  }
}
