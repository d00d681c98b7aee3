package dev.portico.api;

import dev.portico.problem.ApiType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one HAProxy pod serves. Each pod applies its report as JSON, under its own name, to the one
 * ConfigMap that its account may write; so the operator needs no network path to the pods.
 *
 * @param revision the pod serves its RouteTables as they were at this resource version, or later
 * @param pendingKeyPairs Secrets, as namespace/name, whose copy the pod has not seen yet
 * @param refusedKeyPairs Secrets whose key pair HAProxy refused, with its reason
 * @param externalNameFaults from an ExternalName to the code of an {@link ExternalNameFault}
 * @param error why HAProxy rejected the newest configuration
 * @param tableFormat the newest form of RouteTable that the pod reads; 0 from the first release
 */
@ApiType
public record HaproxyReport(
    long revision,
    List<String> pendingKeyPairs,
    Map<String, String> refusedKeyPairs,
    Map<String, String> externalNameFaults,
    @Nullable String error,
    int tableFormat) {

  public static final String CONFIG_MAP = "portico-haproxy-reports";

  /** Bounds those of key pairs, since all pods share one object. */
  public static final int MAX_KEY_PAIRS = 20;

  /** As HAProxy itself stands, which knows nothing of DNS. */
  public HaproxyReport(
      long revision,
      List<String> pendingKeyPairs,
      Map<String, String> refusedKeyPairs,
      @Nullable String error) {
    this(
        revision,
        pendingKeyPairs,
        refusedKeyPairs,
        Map.of(),
        error,
        FirstReleaseForm.CURRENT_FORMAT);
  }

  public HaproxyReport {
    pendingKeyPairs = EmptyDefaults.orEmpty(pendingKeyPairs);
    refusedKeyPairs = EmptyDefaults.orEmpty(refusedKeyPairs);
    externalNameFaults = EmptyDefaults.orEmpty(externalNameFaults);
  }

  public HaproxyReport withExternalNameFaults(Map<String, String> faults) {
    return new HaproxyReport(
        revision, pendingKeyPairs, refusedKeyPairs, faults, error, tableFormat);
  }
}
