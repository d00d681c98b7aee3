package dev.portico.testing;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.X509KeyManager;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority for clients, made afresh. */
public final class ClientAuthority {
  private static final AtomicLong SERIAL = new AtomicLong(1);

  private final X500Name name;
  private final KeyPair keys = newKeys();
  private final List<X509Certificate> chain = new ArrayList<>();

  /** A client's key, and its certificate followed by any intermediate ones. */
  public record Client(PrivateKey key, List<X509Certificate> chain) {
    /** It sends its certificate whichever authorities the server names. */
    public SSLContext context() {
      try {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(
            new KeyManager[] {new Insisting(this)},
            InsecureTrustManagerFactory.INSTANCE.getTrustManagers(),
            null);
        return context;
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  public ClientAuthority(String commonName) {
    this(commonName, null);
  }

  private ClientAuthority(String commonName, ClientAuthority parent) {
    name = new X500Name("CN=" + commonName);
    chain.add(
        (parent == null ? this : parent)
            .sign(name, keys, true, Instant.now().plus(Duration.ofDays(1))));
    chain.addAll(parent == null ? List.of() : parent.chain);
  }

  public ClientAuthority intermediate(String commonName) {
    return new ClientAuthority(commonName, this);
  }

  public Client client(String subject) {
    return client(subject, Instant.now().plus(Duration.ofDays(1)));
  }

  public Client client(String subject, Instant notAfter) {
    KeyPair own = newKeys();
    return new Client(
        own.getPrivate(),
        Stream.concat(
                Stream.of(sign(new X500Name(subject), own, false, notAfter)),
                chain.subList(0, chain.size() - 1).stream())
            .toList());
  }

  public String pem() {
    return new TestCertificates.Issued(chain.get(0), keys.getPrivate()).certificatePem();
  }

  /** A revocation list in PEM. */
  public String revoking(Client client) throws IOException {
    X509v2CRLBuilder list = new X509v2CRLBuilder(name, Date.from(Instant.now().minusSeconds(60)));
    list.setNextUpdate(Date.from(Instant.now().plus(Duration.ofDays(1))));
    list.addCRLEntry(
        client.chain().get(0).getSerialNumber(), Date.from(Instant.now().minusSeconds(60)), 1);
    return TestCertificates.pem("X509 CRL", list.build(signer()).getEncoded());
  }

  private X509Certificate sign(
      X500Name subject, KeyPair subjectKeys, boolean authority, Instant notAfter) {
    try {
      return new JcaX509CertificateConverter()
          .getCertificate(
              new JcaX509v3CertificateBuilder(
                      name,
                      BigInteger.valueOf(SERIAL.getAndIncrement()),
                      Date.from(notAfter.minus(Duration.ofDays(2))),
                      Date.from(notAfter),
                      subject,
                      subjectKeys.getPublic())
                  .addExtension(Extension.basicConstraints, true, new BasicConstraints(authority))
                  .build(signer()));
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  private ContentSigner signer() {
    try {
      return new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate());
    } catch (OperatorCreationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static KeyPair newKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private record Insisting(Client client) implements X509KeyManager {
    @Override
    public String[] getClientAliases(String type, Principal[] issuers) {
      return new String[] {"own"};
    }

    @Override
    public String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
      return List.of(types).contains("EC") ? "own" : null;
    }

    @Override
    public String[] getServerAliases(String type, Principal[] issuers) {
      return new String[0];
    }

    @Override
    public String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
      return null;
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return client.chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return client.key();
    }
  }
}
