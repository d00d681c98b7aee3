package dev.portico.cli.diagnosis;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerSpec;
import java.util.Locale;

/** A provider to plan for, whatever class an Ingress names. */
public enum ProviderKind {
  HAPROXY,
  GCP;

  public static ProviderKind of(LoadBalancerSpec loadBalancer) {
    return loadBalancer.gcp() == null ? HAPROXY : GCP;
  }

  public static ProviderKind of(LoadBalancerClass loadBalancerClass) {
    return loadBalancerClass.getSpec().gcp() == null ? HAPROXY : GCP;
  }

  /** As it is written in a class and on the command line. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
