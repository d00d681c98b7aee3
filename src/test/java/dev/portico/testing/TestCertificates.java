package dev.portico.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.tls.ParsedCertificate;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;
import java.util.concurrent.atomic.AtomicLong;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Self-signed key pairs, made afresh so that none is committed. */
public final class TestCertificates {
  private static final AtomicLong SERIAL = new AtomicLong(1);

  public record Issued(X509Certificate certificate, PrivateKey key) {
    public String certificatePem() {
      try {
        return pem("CERTIFICATE", certificate.getEncoded());
      } catch (CertificateEncodingException e) {
        throw new IllegalStateException(e);
      }
    }

    /** Another certificate for the same key. */
    public Issued reissuedFor(String... names) {
      return issue(
          new KeyPair(certificate.getPublicKey(), key),
          certificate.getNotAfter().toInstant(),
          names);
    }

    public ParsedCertificate parsed() {
      return ParsedCertificate.allIn(certificatePem()).get(0);
    }

    public String keyPem() {
      return pem("PRIVATE KEY", key.getEncoded());
    }

    public Secret secret(String namespace, String name) {
      return tlsSecret(namespace, name, certificatePem(), keyPem());
    }
  }

  private TestCertificates() {}

  public static Issued ec(String... names) {
    return issue("EC", 256, Instant.now().plus(Duration.ofDays(30)), names);
  }

  public static Issued rsa(String... names) {
    return issue("RSA", 2048, Instant.now().plus(Duration.ofDays(30)), names);
  }

  /** Valid for the 90 days before {@code notAfter}. */
  public static Issued issue(String algorithm, int bits, Instant notAfter, String... names) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
      generator.initialize(bits);
      return issue(generator.generateKeyPair(), notAfter, names);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Issued issue(KeyPair keys, Instant notAfter, String... names) {
    try {
      X500Name subject = new X500Name("CN=" + names[0]);
      GeneralName[] alternatives =
          Arrays.stream(names)
              .map(name -> new GeneralName(GeneralName.dNSName, name))
              .toArray(GeneralName[]::new);
      var holder =
          new JcaX509v3CertificateBuilder(
                  subject,
                  BigInteger.valueOf(SERIAL.getAndIncrement()),
                  Date.from(notAfter.minus(Duration.ofDays(90))),
                  Date.from(notAfter),
                  subject,
                  keys.getPublic())
              .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(alternatives))
              .build(
                  new JcaContentSignerBuilder(
                          keys.getPublic().getAlgorithm().equals("EC")
                              ? "SHA256withECDSA"
                              : "SHA256withRSA")
                      .build(keys.getPrivate()));
      return new Issued(
          new JcaX509CertificateConverter().getCertificate(holder), keys.getPrivate());
    } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
      throw new IllegalStateException(e);
    }
  }

  public static Secret tlsSecret(String namespace, String name, String certificate, String key) {
    return new SecretBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(name)
        .endMetadata()
        .withType("kubernetes.io/tls")
        .addToData("tls.crt", Base64.getEncoder().encodeToString(certificate.getBytes(UTF_8)))
        .addToData("tls.key", Base64.getEncoder().encodeToString(key.getBytes(UTF_8)))
        .build();
  }

  public static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }
}
