package dev.portico.apiservice.probe;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The CAs that this process trusts, standing in for those that the API server does. */
public final class SystemRoots implements Supplier<List<X509Certificate>> {
  private @Nullable List<X509Certificate> roots;

  @Override
  public synchronized List<X509Certificate> get() {
    if (roots == null) {
      roots = load();
    }
    return roots;
  }

  private static List<X509Certificate> load() {
    try {
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      return List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("The system's trust store cannot be read", e);
    }
  }
}
