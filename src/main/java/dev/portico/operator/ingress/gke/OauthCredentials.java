package dev.portico.operator.ingress.gke;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.CloudBackend;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;

/** The OAuth client in a Secret. */
public final class OauthCredentials {
  private final ObjectKey source;
  private final String clientId;
  private final String clientSecret;

  private OauthCredentials(ObjectKey source, String clientId, String clientSecret) {
    this.source = source;
    this.clientId = clientId;
    this.clientSecret = clientSecret;
  }

  public static Optional<OauthCredentials> in(Secret secret) {
    return value(secret, CloudBackend.Iap.ID_KEY)
        .flatMap(
            id ->
                value(secret, CloudBackend.Iap.SECRET_KEY)
                    .map(key -> new OauthCredentials(ObjectKey.of(secret), id, key)));
  }

  public String clientId() {
    return clientId;
  }

  /** Config Connector does not watch Secrets, so each version needs a name of its own. */
  public String copyName() {
    return "iap-" + StoredNames.digest(source + "\n" + clientId + "\n" + clientSecret, 32);
  }

  /** Nothing else of the Secret is copied. */
  public Map<String, String> copyData() {
    return Map.of(
        CloudBackend.Iap.SECRET_KEY,
        Base64.getEncoder().encodeToString(clientSecret.getBytes(UTF_8)));
  }

  private static Optional<String> value(Secret secret, String key) {
    return Optional.ofNullable(secret.getData().get(key))
        .map(encoded -> new String(Base64.getMimeDecoder().decode(encoded), UTF_8).strip())
        .filter(text -> text.matches("[!-~]{1,256}"));
  }
}
