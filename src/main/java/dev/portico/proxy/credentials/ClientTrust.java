package dev.portico.proxy.credentials;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The authorities that a host's clients must have a certificate from.
 *
 * @param crl empty if revocation is not checked
 * @param depth how many intermediate authorities there may be
 */
record ClientTrust(int depth, String caBundle, String crl) {
  private static final int MAX_CHAIN = 10;
  private static final String CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";

  /** As access.lua knows them. */
  enum Verdict {
    VALID,
    UNTRUSTED,
    INVALID
  }

  static List<X509Certificate> certificates(byte[] encoded) throws CertificateException {
    return CertificateFactory.getInstance("X.509")
        .generateCertificates(new ByteArrayInputStream(encoded))
        .stream()
        .map(X509Certificate.class::cast)
        .toList();
  }

  /** The JDK fetches nothing from the addresses in a certificate unless it is told to. */
  Verdict judge(X509Certificate leaf, List<X509Certificate> chain, Instant now) {
    try {
      leaf.checkValidity(Date.from(now));
      List<String> purposes = leaf.getExtendedKeyUsage();
      if (chain.size() > MAX_CHAIN || (purposes != null && !purposes.contains(CLIENT_AUTH))) {
        return Verdict.INVALID;
      }
      List<Object> known = new ArrayList<>(chain);
      known.add(leaf);
      known.addAll(
          crl.isEmpty()
              ? List.of()
              : CertificateFactory.getInstance("X.509")
                  .generateCRLs(new ByteArrayInputStream(crl.getBytes(US_ASCII))));
      Map<Boolean, List<X509Certificate>> roots =
          certificates(caBundle.getBytes(US_ASCII)).stream()
              .collect(
                  Collectors.partitioningBy(
                      each ->
                          each.getSubjectX500Principal().equals(each.getIssuerX500Principal())));
      // Beside its root, an intermediate authority is one that the root can revoke.
      List<X509Certificate> anchors = new ArrayList<>(roots.getOrDefault(true, List.of()));
      for (X509Certificate intermediate : roots.getOrDefault(false, List.of())) {
        boolean hasRoot =
            !crl.isEmpty()
                && anchors.stream()
                    .anyMatch(
                        root ->
                            root.getSubjectX500Principal()
                                .equals(intermediate.getIssuerX500Principal()));
        if (hasRoot) {
          known.add(intermediate);
        } else {
          anchors.add(intermediate);
        }
      }
      anchors.removeIf(anchor -> anchor.getNotAfter().toInstant().isBefore(now));
      X509CertSelector target = new X509CertSelector();
      target.setCertificate(leaf);
      PKIXBuilderParameters parameters =
          new PKIXBuilderParameters(
              anchors.stream()
                  .map(anchor -> new TrustAnchor(anchor, null))
                  .collect(Collectors.toSet()),
              target);
      parameters.addCertStore(
          CertStore.getInstance("Collection", new CollectionCertStoreParameters(known)));
      parameters.setMaxPathLength(depth);
      parameters.setDate(Date.from(now));
      parameters.setRevocationEnabled(!crl.isEmpty());
      CertPathBuilder.getInstance("PKIX").build(parameters);
      return Verdict.VALID;
    } catch (CertPathBuilderException noPath) {
      return Verdict.UNTRUSTED;
    } catch (GeneralSecurityException invalid) {
      return Verdict.INVALID;
    }
  }
}
