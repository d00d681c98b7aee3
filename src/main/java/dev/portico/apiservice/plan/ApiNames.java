package dev.portico.apiservice.plan;

import java.util.List;

/** The names that this job stores in a cluster. Changing one needs a migration. */
public final class ApiNames {
  /** Conditions of an APIService. */
  public static final String REACHABLE = "portico.dev/Reachable";

  public static final String CERTIFICATE_VALID = "portico.dev/CertificateValid";
  public static final String AVAILABLE = "Available";

  /** Those that go when no monitor selects the APIService. */
  public static final List<String> OWN_CONDITIONS = List.of(REACHABLE, CERTIFICATE_VALID);

  /** Conditions of a monitor. */
  public static final String ACCEPTED = "Accepted";

  public static final String APIS_HEALTHY = "APIsHealthy";
  public static final String AVAILABLE_MANAGED = "AvailableManaged";

  /** Apart from the usual manager, so that to stand down is simply to stop writing. */
  public static final String AVAILABLE_MANAGER = "portico-available";

  private ApiNames() {}
}
