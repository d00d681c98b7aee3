package dev.portico.api.gke;

import java.util.List;

/** The annotations on an Ingress with which GKE's users set up a front end. */
public final class GkeAnnotations {
  public static final String FRONTEND_CONFIG = "networking.gke.io/v1beta1.FrontendConfig";
  public static final String MANAGED = "networking.gke.io/managed-certificates";
  public static final String PRE_SHARED = "ingress.gcp.kubernetes.io/pre-shared-cert";
  public static final String GLOBAL_ADDRESS = "kubernetes.io/ingress.global-static-ip-name";
  public static final String REGIONAL_ADDRESS = "kubernetes.io/ingress.regional-static-ip-name";

  public static final List<String> ALL =
      List.of(FRONTEND_CONFIG, MANAGED, PRE_SHARED, GLOBAL_ADDRESS, REGIONAL_ADDRESS);

  private GkeAnnotations() {}
}
