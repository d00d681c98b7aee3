package dev.portico.operator.apiservice.diagnosis;

import java.util.List;

/** The names that this job stores in a cluster. Changing one needs a migration. */
public final class ApiServiceNames {
  /** Conditions of an APIService. */
  public static final String REACHABLE = "portico.dev/Reachable";

  public static final String CERTIFICATE_VALID = "portico.dev/CertificateValid";
  public static final String AVAILABLE = "Available";

  /** Those that go when no monitor selects the APIService. */
  public static final List<String> OWN_CONDITIONS = List.of(REACHABLE, CERTIFICATE_VALID);

  public static final String APIS_HEALTHY = "APIsHealthy";

  /** A field manager of its own, so that other applies never remove Available. */
  public static final String AVAILABLE_MANAGER = "portico-available";

  private ApiServiceNames() {}
}
