package dev.portico.operator.cache;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.CloudBackend;
import dev.portico.api.StoredNames;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.routing.PasswordFile;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the operator keeps of each kind. To read another field, first keep it here. */
final class Pruning {
  private static final Set<String> TLS_KEYS = Set.of("tls.crt", "tls.key", "ca.crt", "ca.crl");

  private static final Set<String> OAUTH_KEYS =
      Set.of(CloudBackend.Iap.ID_KEY, CloudBackend.Iap.SECRET_KEY);

  /** In base64. No usable key pair comes near it, so one that is cut here was broken anyway. */
  private static final int MAX_VALUE_LENGTH = 64 * 1024;

  private static final int MAX_SETTING_LENGTH = 16 * 1024;

  /**
   * No setting accepts this. A value that was only cut could be read as a shorter list of ranges.
   */
  private static final String TOO_LONG = "… (over " + MAX_SETTING_LENGTH + " characters)";

  private Pruning() {}

  /** For dependents, which are matched by the fields that Portico manages. */
  static void applied(HasMetadata object) {
    object
        .getMetadata()
        .getManagedFields()
        .removeIf(entry -> !StoredNames.FIELD_MANAGER.equals(entry.getManager()));
  }

  /** Keeps the bare fact that Portico manages the status. */
  static void ingress(Ingress ingress) {
    applied(ingress);
    List<ManagedFieldsEntry> ours = ingress.getMetadata().getManagedFields();
    ours.removeIf(entry -> !"status".equals(entry.getSubresource()));
    ours.forEach(entry -> entry.setFieldsV1(null));
    WatchSpec.dropBookkeeping(ingress);
    ingress.getMetadata().setManagedFields(ours);
  }

  /**
   * Of any type, since certificates also come in Opaque Secrets. Keeps only key pairs, CA bundles,
   * password hashes and OAuth clients.
   */
  static void secret(Secret secret, String ownNamespace) {
    boolean oauth = secret.getData().keySet().containsAll(OAUTH_KEYS);
    secret.getData().replaceAll((key, value) -> requireNonNullElse(value, ""));
    secret
        .getData()
        .entrySet()
        .removeIf(
            entry ->
                !TLS_KEYS.contains(entry.getKey())
                    && !(oauth && OAUTH_KEYS.contains(entry.getKey()))
                    && !entry.getKey().equals(PasswordFile.KEY)
                    && !PasswordFile.isHash(entry.getValue()));
    secret
        .getData()
        .replaceAll(
            (key, value) ->
                key.equals(PasswordFile.KEY)
                    ? value
                    : value.substring(0, Math.min(value.length(), MAX_VALUE_LENGTH)));
    if (secret.getData().isEmpty()) {
      secret.setData(Map.of());
    }
    if (isOwn(secret, ownNamespace, StoredNames.KEY_PAIR_LABEL)) {
      WatchSpec.dropBookkeeping(secret);
    } else {
      String cloudOwner = secret.getMetadata().getLabels().get(StoredNames.CLOUD_OWNER_LABEL);
      keepIdentity(secret);
      secret.setStringData(Map.of());
      secret.setAdditionalProperties(Map.of());
      if (cloudOwner != null) {
        secret.getMetadata().setLabels(Map.of(StoredNames.CLOUD_OWNER_LABEL, cloudOwner));
      }
    }
  }

  /**
   * Keeps what could be a setting or a header. Most ConfigMaps hold files, whose names have a dot.
   */
  static void configMap(ConfigMap map) {
    Map<String, String> kept = new HashMap<>(map.getData());
    kept.keySet().removeIf(key -> key.contains("."));
    kept.replaceAll(
        (key, value) ->
            value == null ? "" : value.length() > MAX_SETTING_LENGTH ? TOO_LONG : value);
    map.setData(Map.copyOf(kept));
    map.setBinaryData(Map.of());
    map.setAdditionalProperties(Map.of());
    keepIdentity(map);
  }

  static boolean isOwn(HasMetadata object, String ownNamespace, String label) {
    return ownNamespace.equals(object.getMetadata().getNamespace())
        && object.getMetadata().getLabels().containsKey(label);
  }

  static void keepIdentity(HasMetadata object) {
    ObjectMeta full = object.getMetadata();
    ObjectMeta kept = new ObjectMeta();
    kept.setNamespace(full.getNamespace());
    kept.setName(full.getName());
    kept.setResourceVersion(full.getResourceVersion());
    kept.setLabels(Map.of());
    kept.setAnnotations(Map.of());
    kept.setFinalizers(List.of());
    kept.setManagedFields(List.of());
    kept.setOwnerReferences(List.of());
    kept.setAdditionalProperties(Map.of());
    object.setMetadata(kept);
  }
}
