package dev.portico.api;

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
 * @param error why HAProxy rejected the newest configuration
 */
@ApiType
public record HaproxyReport(
    long revision,
    List<String> pendingKeyPairs,
    Map<String, String> refusedKeyPairs,
    @Nullable String error) {
  public static final String CONFIG_MAP = "portico-haproxy-reports";

  /** Bounds both collections, since all pods share one object. */
  public static final int MAX_KEY_PAIRS = 20;

  public HaproxyReport {
    pendingKeyPairs = Absent.orEmpty(pendingKeyPairs);
    refusedKeyPairs = Absent.orEmpty(refusedKeyPairs);
  }
}
