package dev.portico.operator.apiservice;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.testing.TestCertificates.Issued;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A CA. What it issues is valid for the 400 days up to a given day, counted from today. */
public record TestAuthority(Issued own) {
  public static final int YEAR = 365;

  public static TestAuthority root(String name, int days) {
    return new TestAuthority(issue(null, name, days, null));
  }

  public TestAuthority intermediate(String name, int days) {
    return new TestAuthority(issue(own, name, days, null));
  }

  public Issued server(String name, int days) {
    return issue(own, name, days, KeyPurposeId.id_kp_serverAuth);
  }

  public Issued client(String name, int days) {
    return issue(own, name, days, KeyPurposeId.id_kp_clientAuth);
  }

  /** As in spec.caBundle. */
  public String bundle() {
    return Base64.getEncoder().encodeToString(own.certificatePem().getBytes(UTF_8));
  }

  private static Issued issue(Issued signer, String name, int days, KeyPurposeId purpose) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      KeyPair keys = generator.generateKeyPair();
      X500Name subject = new X500Name("CN=" + name);
      Instant end = Instant.now().plus(Duration.ofDays(days));
      var builder =
          new JcaX509v3CertificateBuilder(
              signer == null
                  ? subject
                  : new X500Name(signer.certificate().getSubjectX500Principal().getName()),
              BigInteger.valueOf(System.nanoTime()).abs(),
              Date.from(end.minus(Duration.ofDays(400))),
              Date.from(end),
              subject,
              keys.getPublic());
      builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(purpose == null));
      if (purpose != null) {
        builder.addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purpose));
        builder.addExtension(
            Extension.subjectAlternativeName,
            false,
            new GeneralNames(new GeneralName(GeneralName.dNSName, name)));
      }
      var holder =
          builder.build(
              new JcaContentSignerBuilder("SHA256withECDSA")
                  .build(signer == null ? keys.getPrivate() : signer.key()));
      return new Issued(
          new JcaX509CertificateConverter().getCertificate(holder), keys.getPrivate());
    } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
      throw new IllegalStateException(e);
    }
  }
}
