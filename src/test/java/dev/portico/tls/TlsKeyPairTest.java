package dev.portico.tls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestCertificates.Issued;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TlsKeyPairTest {
  private static final Instant NOW = Instant.now();
  private static final Issued GOOD = TestCertificates.ec("shop.test");

  private static Secret secret(String certificate, String key) {
    return TestCertificates.tlsSecret("shop", "tls", certificate, key);
  }

  private static Secret until(Instant notAfter) {
    return TestCertificates.issue("EC", 256, notAfter, "shop.test").secret("shop", "tls");
  }

  private static KeyPairChoice choose(Secret offered, Secret copy) {
    return KeyPairChoice.of(
        ObjectField.of(offered, "spec"),
        ObjectKey.of(offered),
        Optional.of(offered),
        Optional.ofNullable(copy),
        NOW,
        "none is served");
  }

  @ParameterizedTest
  @CsvSource({"RSA, 2048", "EC, 256", "EC, 384", "EC, 521"})
  void traditionalKeysAndUntidyFilesAreRead(String algorithm, int bits) throws IOException {
    Issued issued = TestCertificates.issue(algorithm, bits, NOW, "shop.test");
    byte[] traditional =
        PrivateKeyInfo.getInstance(issued.key().getEncoded())
            .parsePrivateKey()
            .toASN1Primitive()
            .getEncoded();
    String certificate =
        "\uFEFFsubject=shop\n"
            + issued.certificatePem().replace("\n", "\r\n")
            + "\n\n"
            + GOOD.certificatePem().strip()
            + "\nset server x";

    TlsKeyPair keyPair =
        TlsKeyPair.parse(
                secret(
                    certificate,
                    TestCertificates.pem("EC PARAMETERS", new byte[] {1})
                        + TestCertificates.pem(algorithm + " PRIVATE KEY", traditional)))
            .ifValid()
            .orElseThrow();

    assertThat(keyPair.chainPem()).isEqualTo(issued.certificatePem() + GOOD.certificatePem());
    assertThat(keyPair.keyPem()).isEqualTo(issued.keyPem());
    assertThat(keyPair.toString()).doesNotContain("PRIVATE");
  }

  @Test
  void blocksMayBeIndentedOrJoinedWithoutALineBreak() {
    String chain = GOOD.certificatePem().strip() + GOOD.certificatePem().indent(4);

    assertThat(
            TlsKeyPair.parse(secret(chain, GOOD.keyPem().replace('\n', ' ')))
                .ifValid()
                .map(TlsKeyPair::chainPem))
        .contains(GOOD.certificatePem().repeat(2));
  }

  /** A Secret is a tenant's, so no content may end in an exception. */
  @Test
  void aChangedByteNeverThrows() {
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 1000; i++) {
      byte[][] parts = {GOOD.parsed().der(), GOOD.key().getEncoded()};
      parts[i % 2][random.nextInt(parts[i % 2].length)] = (byte) random.nextInt();
      Secret changed =
          secret(
              TestCertificates.pem("CERTIFICATE", parts[0]),
              TestCertificates.pem("PRIVATE KEY", parts[1]));
      refused += TlsKeyPair.parse(changed).ifValid().isEmpty() ? 1 : 0;
    }
    assertThat(refused).isBetween(300, 900);
  }

  static Stream<Arguments> brokenSecrets() {
    return Stream.of(
        Arguments.of(
            new SecretBuilder().withNewMetadata().withName("empty").endMetadata().build(),
            "no PEM certificate"),
        Arguments.of(
            secret(GOOD.certificatePem().replaceFirst("\n.{8}", "\n"), GOOD.keyPem()),
            "malformed (number 1 of 1)"),
        Arguments.of(
            secret(
                TestCertificates.pem(
                    "CERTIFICATE", HexFormat.of().parseHex("3080".repeat(100_000))),
                GOOD.keyPem()),
            "malformed"),
        Arguments.of(
            secret(GOOD.certificatePem() + GOOD.certificatePem().substring(0, 200), GOOD.keyPem()),
            "cut short"),
        Arguments.of(secret(GOOD.certificatePem(), ""), "no PEM private key"),
        Arguments.of(
            secret(GOOD.certificatePem(), GOOD.keyPem().replace("PRIVATE", "ENCRYPTED PRIVATE")),
            "encrypted with a passphrase"),
        Arguments.of(
            secret(GOOD.certificatePem(), TestCertificates.ec("a.test").keyPem()),
            "does not belong"),
        Arguments.of(
            secret(GOOD.certificatePem(), TestCertificates.rsa("a.test").keyPem()),
            "does not belong"),
        Arguments.of(secret(GOOD.certificatePem().repeat(11), GOOD.keyPem()), "limit of 10"),
        Arguments.of(
            TestCertificates.issue("RSA", 1024, NOW.plusSeconds(60), "a.test")
                .secret("shop", "tls"),
            "under 2048 bits"),
        Arguments.of(until(NOW.minusSeconds(60)), "expired at"),
        Arguments.of(until(NOW.plus(Duration.ofDays(91))), "not valid until"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("brokenSecrets")
  void aBrokenRenewalKeepsTheLastGoodCertificate(Secret broken, String fault) {
    KeyPairChoice choice = choose(broken, GOOD.secret("portico-system", "copy"));

    assertThat(choice.keyPair().map(TlsKeyPair::chainPem)).contains(GOOD.certificatePem());
    assertThat(choice.problem().orElseThrow().message())
        .contains(fault, "the last good certificate is still served");
  }

  @Test
  void anExpiredCertificateIsBetterThanNone() {
    KeyPairChoice choice = choose(until(NOW.minusSeconds(60)), null);

    assertThat(choice.keyPair()).isPresent();
    assertThat(choice.problem().map(Problem::reason)).contains("CertificateExpired");
  }
}
