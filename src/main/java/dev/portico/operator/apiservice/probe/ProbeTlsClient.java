package dev.portico.operator.apiservice.probe;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.tls.CertifiedKey;
import dev.portico.tls.KeyType;
import dev.portico.tls.ParsedCertificate;
import dev.portico.tls.TlsKeyPair;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Vector;
import org.bouncycastle.crypto.util.PrivateKeyFactory;
import org.bouncycastle.tls.AlertDescription;
import org.bouncycastle.tls.Certificate;
import org.bouncycastle.tls.CertificateEntry;
import org.bouncycastle.tls.CertificateRequest;
import org.bouncycastle.tls.CipherSuite;
import org.bouncycastle.tls.DefaultTlsClient;
import org.bouncycastle.tls.NameType;
import org.bouncycastle.tls.NamedGroup;
import org.bouncycastle.tls.ServerName;
import org.bouncycastle.tls.SignatureAndHashAlgorithm;
import org.bouncycastle.tls.SignatureScheme;
import org.bouncycastle.tls.TlsAuthentication;
import org.bouncycastle.tls.TlsCredentials;
import org.bouncycastle.tls.TlsFatalAlert;
import org.bouncycastle.tls.TlsServerCertificate;
import org.bouncycastle.tls.crypto.TlsCertificate;
import org.bouncycastle.tls.crypto.TlsCryptoParameters;
import org.bouncycastle.tls.crypto.impl.bc.BcDefaultTlsCredentialedSigner;
import org.bouncycastle.tls.crypto.impl.bc.BcTlsCertificate;
import org.bouncycastle.tls.crypto.impl.bc.BcTlsCrypto;
import org.bouncycastle.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One handshake, as tolerant as the API server's. It is Bouncy Castle's because the JDK's breaks
 * off at a certificate with an empty issuer.
 *
 * <p>It accepts any server and notes its chain, which is judged afterwards: a bad certificate must
 * not hide whether the backend answers. That is safe because a probe carries no secret.
 */
@SuppressWarnings({"JdkObsolete", "rawtypes"}) // the library's API has raw Vectors
final class ProbeTlsClient extends DefaultTlsClient implements TlsAuthentication {
  /** Go's limit. A server may list many CAs when it asks for a certificate. */
  private static final int MAX_HANDSHAKE_MESSAGE = 256 * 1024;

  private final BcTlsCrypto crypto;
  private final String serverName;
  private final Optional<TlsKeyPair> identity;
  private List<ParsedCertificate> chain = List.of();
  private boolean asked;

  ProbeTlsClient(String serverName, Optional<TlsKeyPair> identity) {
    this(new AnyKeyUsage(), serverName, identity);
  }

  private ProbeTlsClient(BcTlsCrypto crypto, String serverName, Optional<TlsKeyPair> identity) {
    super(crypto);
    this.crypto = crypto;
    this.serverName = serverName;
    this.identity = identity;
  }

  /** What the server presented; empty if it did not get that far. */
  List<ParsedCertificate> chain() {
    return chain;
  }

  /** Whether the server asked for a client certificate, and there is none. */
  boolean lacksCertificate() {
    return asked && identity.isEmpty();
  }

  @Override
  public TlsAuthentication getAuthentication() {
    return this;
  }

  @Override
  public void notifyServerCertificate(TlsServerCertificate presented) throws IOException {
    List<ParsedCertificate> parsed = new ArrayList<>();
    for (TlsCertificate each : presented.getCertificate().getCertificateList()) {
      parsed.add(
          ParsedCertificate.of(BcTlsCertificate.convert(crypto, each).getCertificate().getEncoded())
              .orElseThrow(() -> new TlsFatalAlert(AlertDescription.bad_certificate)));
    }
    chain = List.copyOf(parsed);
  }

  @Override
  public @Nullable TlsCredentials getClientCredentials(CertificateRequest request)
      throws IOException {
    asked = true;
    if (identity.isEmpty()) {
      return null;
    }
    CertifiedKey pair = identity.get().parsed();
    for (int scheme : schemes(pair.keyType())) {
      SignatureAndHashAlgorithm algorithm = SignatureScheme.getSignatureAndHashAlgorithm(scheme);
      if (request.getSupportedSignatureAlgorithms().contains(algorithm)) {
        List<CertificateEntry> entries = new ArrayList<>();
        for (ParsedCertificate each : pair.chain()) {
          entries.add(new CertificateEntry(crypto.createCertificate(each.der()), null));
        }
        return new BcDefaultTlsCredentialedSigner(
            new TlsCryptoParameters(context),
            crypto,
            PrivateKeyFactory.createKey(pair.keyDer()),
            new Certificate(
                request.getCertificateRequestContext(), entries.toArray(CertificateEntry[]::new)),
            algorithm);
      }
    }
    return null;
  }

  @Override
  protected Vector getSNIServerNames() {
    return new Vector<>(List.of(new ServerName(NameType.host_name, serverName.getBytes(US_ASCII))));
  }

  @Override
  protected int[] getSupportedCipherSuites() {
    return Arrays.concatenate(
        super.getSupportedCipherSuites(),
        new int[] {
          CipherSuite.TLS_AES_256_GCM_SHA384,
          CipherSuite.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
          CipherSuite.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
          CipherSuite.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA,
          CipherSuite.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA
        });
  }

  @Override
  protected Vector getSupportedGroups(Vector roles) {
    return new Vector<>(
        List.of(
            NamedGroup.x25519, NamedGroup.secp256r1, NamedGroup.secp384r1, NamedGroup.secp521r1));
  }

  @Override
  public int getMaxHandshakeMessageSize() {
    return MAX_HANDSHAKE_MESSAGE;
  }

  @Override
  public boolean shouldCheckSigAlgOfPeerCerts() {
    return false;
  }

  /** A probe never renegotiates, so a server need not be able to. */
  @Override
  public void notifySecureRenegotiation(boolean secure) {}

  private static List<Integer> schemes(KeyType type) {
    return switch (type) {
      case RSA -> List.of(SignatureScheme.rsa_pss_rsae_sha256, SignatureScheme.rsa_pkcs1_sha256);
      case P256 -> List.of(SignatureScheme.ecdsa_secp256r1_sha256);
      case P384 -> List.of(SignatureScheme.ecdsa_secp384r1_sha384);
      case P521 -> List.of(SignatureScheme.ecdsa_secp521r1_sha512);
      case ED25519 -> List.of(SignatureScheme.ed25519);
    };
  }

  /** Go ignores the key usage of a server's certificate. */
  private static final class AnyKeyUsage extends BcTlsCrypto {
    AnyKeyUsage() {
      super(new SecureRandom());
    }

    @Override
    public TlsCertificate createCertificate(short type, byte[] encoding) throws IOException {
      return new BcTlsCertificate(this, encoding) {
        @Override
        protected boolean supportsKeyUsage(int usage) {
          return true;
        }
      };
    }
  }
}
