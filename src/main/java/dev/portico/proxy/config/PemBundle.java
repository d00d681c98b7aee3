package dev.portico.proxy.config;

import dev.portico.api.StoredNames;
import dev.portico.net.DnsNames;
import dev.portico.problem.Parsed;
import dev.portico.tls.CertifiedKey;
import dev.portico.tls.TlsKeyPair;
import java.util.Optional;

/**
 * A certificate chain and its key, encoded afresh so that nothing else in a Secret reaches HAProxy.
 *
 * @param owner the name of the Secret's copy
 * @param digest of the text
 * @param algorithm the key's, such as RSA or EC
 */
public record PemBundle(String owner, String digest, String algorithm, String text) {
  /** The text is sent as one command's payload. */
  static final int MAX_LENGTH = ConfigFile.MAX_PAYLOAD;

  public PemBundle {
    if (!DnsNames.isLabel(owner)) {
      throw new IllegalArgumentException("Not a name for a file: " + owner);
    }
  }

  /** Takes the chain from one text and the key from the other; they may be the same text. */
  public static Parsed<PemBundle> parse(String owner, String certificates, String key) {
    Parsed<CertifiedKey> parsed = TlsKeyPair.read(certificates, key);
    if (parsed instanceof Parsed.Invalid<CertifiedKey> invalid) {
      return new Parsed.Invalid<>(invalid.fault());
    }
    CertifiedKey pair = parsed.ifValid().orElseThrow();
    String text = pair.chainPem() + pair.keyPem();
    return text.length() > MAX_LENGTH
        ? new Parsed.Invalid<>("is longer than the limit of " + MAX_LENGTH + " bytes")
        : new Parsed.Valid<>(
            new PemBundle(owner, StoredNames.digest(text, 32), pair.keyType().algorithm(), text));
  }

  /** The reverse of {@link #fileName} and {@link #text}. */
  public static Optional<PemBundle> ofFile(String fileName, String text) {
    return parse(fileName.split("\\.", 2)[0], text, text).ifValid();
  }

  /** Changes with the content, so a file never needs rewriting. */
  public String fileName() {
    return owner + "." + digest + ".pem";
  }

  @Override
  public String toString() {
    return fileName();
  }
}
