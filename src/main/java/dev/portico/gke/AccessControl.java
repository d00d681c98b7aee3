package dev.portico.gke;

import dev.portico.api.CloudBackend.Iap;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.BackendConfigSpec;
import dev.portico.api.gke.BackendConfigSpec.IapConfig;
import dev.portico.api.gke.BackendConfigSpec.OauthClient;
import dev.portico.routing.ClusterView;
import dev.portico.routing.DnsNames;
import java.util.List;
import java.util.Optional;

/**
 * A BackendConfig's IAP and Cloud Armor blocks. Whatever keeps one from working closes the port.
 */
public final class AccessControl {
  private static final String IAP = "BackendConfig.iap";
  private static final String SECURITY_POLICY = "BackendConfig.securityPolicy";

  private AccessControl() {}

  /** The Secret that the BackendConfig names, if any. */
  public static List<ObjectKey> secretsOf(BackendConfig config) {
    return Optional.ofNullable(config.specOrEmpty().iap())
        .map(IapConfig::oauthclientCredentials)
        .map(client -> ObjectKey.of(config).sibling(client.secretName()))
        .stream()
        .toList();
  }

  static Optional<String> securityPolicy(BackendConfigSpec config, Field spec, Findings findings) {
    String name = config.securityPolicy() == null ? "" : config.securityPolicy().name();
    Field field = spec.child("securityPolicy");
    if (name.isEmpty()) {
      return Optional.empty();
    }
    if (findings.platform() != Platform.GLOBAL) {
      findings.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          SECURITY_POLICY,
          findings.platform().describe() + " cannot enforce a Cloud Armor policy",
          "Use a global external gcp class");
      return Optional.empty();
    }
    if (!DnsNames.isCloudName(name)) {
      findings.close(
          Reason.INVALID_CONFIG.at(
              field.child("name"),
              Field.quote(name) + " is not a policy's name, so its routes answer 503",
              "Give the bare name"));
    }
    return Optional.of(name);
  }

  static Optional<Iap> iap(
      BackendConfigSpec config, Field spec, ClusterView cluster, Findings findings) {
    IapConfig iap = config.iap();
    Field field = spec.child("iap");
    if (iap == null || !iap.enabled()) {
      return Optional.empty();
    }
    if (!findings.platform().isCloudProxy()) {
      findings.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          IAP,
          findings.platform().describe() + " cannot enforce Identity-Aware Proxy",
          "Use a global or regional gcp class");
      return Optional.empty();
    }
    OauthClient client = iap.oauthclientCredentials();
    if (client == null || client.secretName().isEmpty()) {
      findings.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          IAP,
          "Config Connector can turn it on only with an OAuth client from a Secret",
          "Name one in oauthclientCredentials.secretName");
      return Optional.empty();
    }
    Field credentials = field.child("oauthclientCredentials");
    if (client.clientId() != null || client.clientSecret() != null) {
      findings.add(
          Reason.NO_EFFECT.at(
              credentials, "the Secret overrides clientID and clientSecret", "Remove them"));
    }
    ObjectKey secret = spec.object().sibling(client.secretName());
    Optional<OauthCredentials> found = cluster.secret(secret).flatMap(OauthCredentials::in);
    if (found.isEmpty()) {
      // Not for the class to waive: deleting a Secret must never open a route.
      findings.close(
          Reason.PROTECTION_NOT_ENFORCED.at(
              credentials.child("secretName"),
              "there is no Secret "
                  + Field.quote(secret.name())
                  + " with an OAuth client, so its routes answer 503",
              "Create it with the keys client_id and client_secret"));
    }
    return found.map(valid -> new Iap(secret.name(), valid.clientId(), valid.copyName()));
  }
}
