package dev.portico.tls;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.Map;

/** The Secret in the operator's namespace that holds a validated key pair. */
public final class KeyPairCopy {
  private KeyPairCopy() {}

  public static Secret of(String namespace, ObjectKey source, TlsKeyPair keyPair) {
    return of(
        new ObjectKey(namespace, StoredNames.keyPairCopy(source)),
        source,
        "kubernetes.io/tls",
        keyPair.secretData());
  }

  /** For whatever else the pods need of a Secret. */
  public static Secret of(ObjectKey copy, ObjectKey source, String type, Map<String, String> data) {
    return new SecretBuilder()
        .withNewMetadata()
        .withNamespace(copy.namespace())
        .withName(copy.name())
        .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
        .addToLabels(StoredNames.KEY_PAIR_LABEL, "true")
        .addToAnnotations(StoredNames.SOURCE_ANNOTATION, source.toString())
        .withFinalizers(StoredNames.FINALIZER)
        .endMetadata()
        .withType(type)
        .withData(data)
        .build();
  }
}
