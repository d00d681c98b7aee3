package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Names;
import dev.portico.routing.DnsNames;
import dev.portico.routing.Parsed;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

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

  private static final Pattern BLOCK =
      Pattern.compile(
          "-----BEGIN (CERTIFICATE|(?:RSA |EC )?PRIVATE KEY)-----([A-Za-z0-9+/=\\s]++)-----END"
              + " \\1-----");
  private static final Base64.Encoder LINES = Base64.getMimeEncoder(64, new byte[] {'\n'});

  private record Block(String label, String base64) {
    byte[] content() {
      return Base64.getMimeDecoder().decode(base64);
    }

    String text() {
      return "-----BEGIN %s-----\n%s\n-----END %s-----\n"
          .formatted(label, LINES.encodeToString(content()), label);
    }
  }

  public PemBundle {
    if (!DnsNames.isLabel(owner)) {
      throw new IllegalArgumentException("Not a name for a file: " + owner);
    }
  }

  /** Takes the chain from one text and the key from the other; they may be the same text. */
  public static Parsed<PemBundle> parse(String owner, String certificates, String key) {
    try {
      List<Block> chain = blocks(certificates, "CERTIFICATE");
      List<Block> keys = blocks(key, "PRIVATE KEY");
      if (chain.isEmpty() || keys.isEmpty()) {
        return new Parsed.Invalid<>("lacks a certificate or an unencrypted key in PEM form");
      }
      String text =
          chain.stream().map(Block::text).collect(Collectors.joining()) + keys.get(0).text();
      if (text.length() > MAX_LENGTH) {
        return new Parsed.Invalid<>("is longer than the limit of " + MAX_LENGTH + " bytes");
      }
      String algorithm =
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(chain.get(0).content()))
              .getPublicKey()
              .getAlgorithm();
      return new Parsed.Valid<>(new PemBundle(owner, Names.digest(text, 32), algorithm, text));
    } catch (CertificateException | IllegalArgumentException e) {
      return new Parsed.Invalid<>("holds a malformed certificate or key");
    }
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

  private static List<Block> blocks(String text, String labelEnding) {
    return BLOCK
        .matcher(text)
        .results()
        .filter(block -> block.group(1).endsWith(labelEnding))
        .map(block -> new Block(block.group(1), block.group(2)))
        .filter(block -> block.content().length > 0)
        .toList();
  }
}
