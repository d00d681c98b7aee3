package dev.portico.operator.apiservice.probe;

import dev.portico.tls.ParsedCertificate;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The CAs that this process trusts, standing in for those that the API server does. */
public final class SystemRoots implements Supplier<List<ParsedCertificate>> {
  private @Nullable List<ParsedCertificate> roots;

  @Override
  public synchronized List<ParsedCertificate> get() {
    if (roots == null) {
      roots = load();
    }
    return roots;
  }

  private static List<ParsedCertificate> load() {
    try {
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init((KeyStore) null);
      List<ParsedCertificate> roots = new ArrayList<>();
      for (X509Certificate root :
          ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()) {
        ParsedCertificate.of(root.getEncoded()).ifPresent(roots::add);
      }
      return List.copyOf(roots);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("The system's trust store cannot be read", e);
    }
  }
}
