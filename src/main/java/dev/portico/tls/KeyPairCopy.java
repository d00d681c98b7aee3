package dev.portico.tls;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;

/** The Secret in the operator's namespace that holds a validated key pair. */
public final class KeyPairCopy {
  private KeyPairCopy() {}

  public static Secret of(String namespace, ObjectKey source, TlsKeyPair keyPair) {
    return new SecretBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(StoredNames.keyPairCopy(source))
        .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
        .addToLabels(StoredNames.KEY_PAIR_LABEL, "true")
        .addToAnnotations(StoredNames.SOURCE_ANNOTATION, source.toString())
        .withFinalizers(StoredNames.FINALIZER)
        .endMetadata()
        .withType("kubernetes.io/tls")
        .withData(keyPair.secretData())
        .build();
  }
}
