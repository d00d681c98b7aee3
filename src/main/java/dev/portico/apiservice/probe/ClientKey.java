package dev.portico.apiservice.probe;

import dev.portico.apiservice.plan.Trust;
import dev.portico.tls.TlsKeyPair;
import io.vertx.core.Vertx;
import io.vertx.core.net.KeyCertOptions;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/** Presents the client certificate, if there is one, and notes whether the server asked for it. */
final class ClientKey extends X509ExtendedKeyManager implements KeyCertOptions {
  private static final String ALIAS = "probe";

  private final Optional<TlsKeyPair> pair;
  private final List<X509Certificate> chain;
  private volatile boolean asked;

  ClientKey(Optional<TlsKeyPair> pair) {
    this.pair = pair;
    chain = pair.map(each -> Trust.certificates(each.chainPem())).orElse(List.of());
  }

  boolean wasMissed() {
    return asked && pair.isEmpty();
  }

  @Override
  public KeyCertOptions copy() {
    return this;
  }

  @Override
  public KeyManagerFactory getKeyManagerFactory(Vertx vertx) throws Exception {
    return KeyCertOptions.wrap(this).getKeyManagerFactory(vertx);
  }

  /** Given one for a server name, Vert.x would copy its key and never ask it anything. */
  @Override
  @SuppressWarnings("deprecation") // still abstract
  public Function<String, @Nullable X509KeyManager> keyManagerMapper(Vertx vertx) {
    return serverName -> null;
  }

  @Override
  public @Nullable String chooseEngineClientAlias(
      String[] keyTypes, Principal[] issuers, SSLEngine engine) {
    asked = true;
    return !chain.isEmpty() && List.of(keyTypes).contains(algorithm()) ? ALIAS : null;
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return chain.toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    String base64 = pair.orElseThrow().keyPem().replaceAll("-----[A-Z ]+-----", "");
    try {
      return KeyFactory.getInstance(algorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(base64)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("A TlsKeyPair holds a key that was read before", e);
    }
  }

  @Override
  public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
    return null;
  }

  @Override
  public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return null;
  }

  @Override
  public String[] getClientAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  @Override
  public String[] getServerAliases(String keyType, Principal[] issuers) {
    return new String[0];
  }

  private String algorithm() {
    return chain.get(0).getPublicKey().getAlgorithm();
  }
}
