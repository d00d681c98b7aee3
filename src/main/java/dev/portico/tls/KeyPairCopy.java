package dev.portico.tls;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;

/** The Secret in the operator's namespace that holds a validated key pair. */
public final class KeyPairCopy {
  private KeyPairCopy() {}

  public static Secret of(String namespace, ObjectKey source, TlsKeyPair keyPair) {
    return new SecretBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(Names.keyPairCopy(source))
        .addToLabels(Names.MANAGED_BY_LABEL, Names.MANAGED_BY)
        .addToLabels(Names.KEY_PAIR_LABEL, "true")
        .addToAnnotations(Names.SOURCE_ANNOTATION, source.toString())
        .endMetadata()
        .withType("kubernetes.io/tls")
        .withData(keyPair.secretData())
        .build();
  }
}
