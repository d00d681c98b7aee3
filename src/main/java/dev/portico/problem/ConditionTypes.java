package dev.portico.problem;

/** The types of the conditions that a {@link Reason} can turn false. They are public. */
public final class ConditionTypes {
  public static final String ACCEPTED = "Accepted";
  public static final String BACKENDS_RESOLVED = "BackendsResolved";
  public static final String CERTIFICATES_VALID = "CertificatesValid";
  public static final String SETTINGS_APPLIED = "SettingsApplied";
  public static final String PODS_HEALTHY = "PodsHealthy";
  public static final String READY = "Ready";
  public static final String ADDRESS_ASSIGNED = "portico.dev/AddressAssigned";
  public static final String CONFIRMED = "Confirmed";
  public static final String ROLLED_OUT = "RolledOut";
  public static final String OLD_RULES_REMOVED = "OldRulesRemoved";
  public static final String NODES_COMPATIBLE = "NodesCompatible";
  public static final String AVAILABLE_MANAGED = "AvailableManaged";

  /** For a problem that is shown as an Event, and in no condition. */
  public static final String EVENT_ONLY = "";

  private ConditionTypes() {}
}
