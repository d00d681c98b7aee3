package dev.portico.operator.ingress.gke;

import dev.portico.api.CloudBackend.Iap;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.BackendConfigSpec;
import dev.portico.api.gke.BackendConfigSpec.IapConfig;
import dev.portico.api.gke.BackendConfigSpec.OauthClient;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import java.util.List;
import java.util.Optional;

/**
 * Translates a BackendConfig's IAP and Cloud Armor blocks. If one cannot be enforced, the port
 * fails closed.
 */
public final class GkeAccessControl {
  private static final String IAP = "BackendConfig.iap";
  private static final String SECURITY_POLICY = "BackendConfig.securityPolicy";

  private GkeAccessControl() {}

  /** The Secret that the BackendConfig names, if any. */
  public static List<ObjectKey> secretsOf(BackendConfig config) {
    return Optional.ofNullable(config.specOrEmpty().iap())
        .map(IapConfig::oauthclientCredentials)
        .map(client -> ObjectKey.of(config).sibling(client.secretName()))
        .stream()
        .toList();
  }

  static Optional<String> securityPolicy(
      BackendConfigSpec config, ObjectField spec, ProblemCollector collector) {
    String name = config.securityPolicy() == null ? "" : config.securityPolicy().name();
    ObjectField field = spec.child("securityPolicy");
    if (name.isEmpty()) {
      return Optional.empty();
    }
    if (collector.kind() != LoadBalancerKind.GLOBAL) {
      collector.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          SECURITY_POLICY,
          collector.kind().describe() + " cannot enforce a Cloud Armor policy",
          "Use a global external gcp class");
      return Optional.empty();
    }
    if (!DnsNames.isCloudName(name)) {
      collector.close(
          Reason.INVALID_CONFIG.at(
              field.child("name"),
              ObjectField.quote(name) + " is not a policy's name, so its routes answer 503",
              "Give the bare name"));
    }
    return Optional.of(name);
  }

  static Optional<Iap> iap(
      BackendConfigSpec config, ObjectField spec, ClusterView cluster, ProblemCollector collector) {
    IapConfig iap = config.iap();
    ObjectField field = spec.child("iap");
    if (iap == null || !iap.enabled()) {
      return Optional.empty();
    }
    if (!collector.kind().isCloudProxy()) {
      collector.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          IAP,
          collector.kind().describe() + " cannot enforce Identity-Aware Proxy",
          "Use a global or regional gcp class");
      return Optional.empty();
    }
    OauthClient client = iap.oauthclientCredentials();
    if (client == null || client.secretName().isEmpty()) {
      collector.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field,
          IAP,
          "Config Connector can turn it on only with an OAuth client from a Secret",
          "Name one in oauthclientCredentials.secretName");
      return Optional.empty();
    }
    ObjectField credentials = field.child("oauthclientCredentials");
    if (client.clientId() != null || client.clientSecret() != null) {
      collector.noEffect(
          credentials, "the Secret overrides clientID and clientSecret", "Remove them");
    }
    ObjectKey secret = spec.object().sibling(client.secretName());
    Optional<OauthCredentials> found = cluster.secret(secret).flatMap(OauthCredentials::in);
    if (found.isEmpty()) {
      // The class cannot waive this, because deleting a Secret must never open a route.
      collector.close(
          Reason.PROTECTION_NOT_ENFORCED.at(
              credentials.child("secretName"),
              "there is no Secret "
                  + ObjectField.quote(secret.name())
                  + " with an OAuth client, so its routes answer 503",
              "Create it with the keys client_id and client_secret"));
    }
    return found.map(valid -> new Iap(secret.name(), valid.clientId(), valid.copyName()));
  }
}
