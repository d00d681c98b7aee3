package dev.portico.tls;

import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A certificate chain and the key of its first certificate, of any strength. Every key pair that
 * Portico reads is parsed here.
 *
 * @param keyPem in PKCS #8
 */
public record CertifiedKey(List<ParsedCertificate> chain, KeyType keyType, String keyPem) {
  private static final int MAX_CHAIN = 10;

  /**
   * Text to read, which may hold anything beside the blocks that are looked for.
   *
   * @param name for messages, such as tls.crt
   */
  public record PemFile(String name, String text) {
    @Override
    public String toString() {
      return name;
    }
  }

  /**
   * Parses the two files, which may have the same text. A fault completes a sentence about their
   * source, such as "Secret x has no PEM certificate".
   */
  public static Parsed<CertifiedKey> parse(PemFile certificates, PemFile key) {
    List<Pem.Block> blocks = Pem.blocks(certificates.text(), ParsedCertificate.LABEL::equals);
    if (blocks.isEmpty()) {
      return new Parsed.Invalid<>("has no PEM certificate in " + certificates);
    }
    if (blocks.size() > MAX_CHAIN) {
      return new Parsed.Invalid<>("has more than the limit of " + MAX_CHAIN + " certificates");
    }
    List<ParsedCertificate> chain = new ArrayList<>();
    for (Pem.Block block : blocks) {
      Optional<ParsedCertificate> next = block.content().flatMap(ParsedCertificate::of);
      if (next.isEmpty()) {
        return new Parsed.Invalid<>(
            "has a certificate in %s that is cut short or malformed (number %s of %s)"
                .formatted(certificates, chain.size() + 1, blocks.size()));
      }
      chain.add(next.get());
    }
    return withKey(List.copyOf(chain), certificates, key);
  }

  private static Parsed<CertifiedKey> withKey(
      List<ParsedCertificate> chain, PemFile certificates, PemFile key) {
    List<Pem.Block> blocks = Pem.blocks(key.text(), label -> label.endsWith("PRIVATE KEY"));
    if (blocks.isEmpty()) {
      return new Parsed.Invalid<>("has no PEM private key in " + key);
    }
    if (blocks.stream().allMatch(Pem.Block::isEncrypted)) {
      return new Parsed.Invalid<>("has a key in " + key + " that is encrypted with a passphrase");
    }
    List<ParsedKey> keys =
        blocks.stream()
            .filter(block -> !block.isEncrypted())
            .limit(MAX_CHAIN)
            .flatMap(block -> block.content().flatMap(ParsedKey::of).stream())
            .toList();
    if (keys.isEmpty()) {
      return new Parsed.Invalid<>(
          "has a key in " + key + " that is cut short, or is not PKCS #8, PKCS #1 or SEC 1");
    }
    ParsedCertificate leaf = chain.get(0);
    for (ParsedKey each : keys) {
      if (each.belongsTo(leaf)) {
        return new Parsed.Valid<>(
            new CertifiedKey(chain, leaf.keyType().orElseThrow(), each.pem(leaf)));
      }
    }
    for (int i = 1; i < chain.size(); i++) {
      ParsedCertificate later = chain.get(i);
      if (keys.stream().anyMatch(each -> each.belongsTo(later))) {
        return new Parsed.Invalid<>(
            "has its chain in the wrong order: the key belongs to certificate %s of %s in %s, but the leaf must come first"
                .formatted(i + 1, chain.size(), certificates));
      }
    }
    return new Parsed.Invalid<>(
        leaf.keyType().isEmpty()
            ? "has a key that is not RSA, Ed25519, or ECDSA on the named curve P-256, P-384 or"
                + " P-521"
            : "has a " + key + " that does not belong to the first certificate in " + certificates);
  }

  public byte[] keyDer() {
    return Pem.blocks(keyPem, label -> true).get(0).content().orElseThrow();
  }

  public String chainPem() {
    return chain.stream().map(ParsedCertificate::pem).collect(Collectors.joining());
  }

  /** Keeps the key out of logs. */
  @Override
  public String toString() {
    return keyType + " key pair";
  }
}
