package dev.portico.operator.apiservice.diagnosis;

import dev.portico.tls.ParsedCertificate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.NameConstraintValidatorException;
import org.bouncycastle.asn1.x509.NameConstraints;
import org.bouncycastle.asn1.x509.PKIXNameConstraintValidator;
import org.jspecify.annotations.Nullable;

/**
 * Finds the way from a leaf to a root, by Go's rules. The JDK's path builder cannot be given a
 * certificate with an empty issuer.
 */
final class CertificatePath {
  /** As in Go, so that a backend's chain cannot make the search expensive. */
  private static final int MAX_SIGNATURE_CHECKS = 100;

  /** The extensions that Go knows, and so lets be critical. */
  private static final Set<String> KNOWN_EXTENSIONS =
      Set.of(
          "2.5.29.15",
          "2.5.29.17",
          "2.5.29.19",
          "2.5.29.30",
          "2.5.29.31",
          "2.5.29.32",
          "2.5.29.33",
          "2.5.29.36",
          "2.5.29.37",
          "2.5.29.54");

  private final List<ParsedCertificate> roots;
  private final List<ParsedCertificate> issuers;
  private int signatureChecks;

  private CertificatePath(List<ParsedCertificate> roots, List<ParsedCertificate> issuers) {
    this.roots = roots;
    this.issuers = issuers;
  }

  /** The leaf comes first, in the chain and in the result. Only usable CAs are considered. */
  static Optional<List<ParsedCertificate>> find(
      List<ParsedCertificate> chain,
      List<ParsedCertificate> roots,
      Predicate<ParsedCertificate> usable) {
    List<ParsedCertificate> issuers =
        Stream.concat(roots.stream(), chain.stream().skip(1)).filter(usable).distinct().toList();
    return new CertificatePath(roots, issuers).complete(chain.subList(0, 1));
  }

  private Optional<List<ParsedCertificate>> complete(List<ParsedCertificate> path) {
    ParsedCertificate last = path.get(path.size() - 1);
    if (!last.criticalExtensions().stream().allMatch(id -> KNOWN_EXTENSIONS.contains(id.getId()))) {
      return Optional.empty();
    }
    if (roots.contains(last)) {
      return Optional.of(path);
    }
    if (last.weakSignature().isPresent()) {
      return Optional.empty();
    }
    for (ParsedCertificate issuer : issuers) {
      if (last.isIssuedBy(issuer)
          && !path.contains(issuer)
          && mayIssue(issuer, path)
          && signatureChecks++ < MAX_SIGNATURE_CHECKS
          && last.isSignedBy(issuer)) {
        Optional<List<ParsedCertificate>> whole =
            complete(Stream.concat(path.stream(), Stream.of(issuer)).toList());
        if (whole.isPresent()) {
          return whole;
        }
      }
    }
    return Optional.empty();
  }

  private boolean mayIssue(ParsedCertificate issuer, List<ParsedCertificate> path) {
    boolean isCa =
        issuer
            .extension(Extension.basicConstraints, BasicConstraints::getInstance)
            .map(basic -> basic.isCA() && allowsIntermediates(basic, path.size() - 1))
            .orElse(issuer.version() < 3 && roots.contains(issuer));
    return isCa
        && issuer
            .extension(Extension.keyUsage, KeyUsage::getInstance)
            .map(usage -> usage.hasUsages(KeyUsage.keyCertSign))
            .orElse(true)
        && issuer
            .extension(Extension.nameConstraints, NameConstraints::getInstance)
            .map(constraints -> permits(constraints, path.get(0).dnsNames()))
            .orElse(true);
  }

  private static boolean allowsIntermediates(BasicConstraints basic, int count) {
    return basic.getPathLenConstraint() == null || count <= basic.getPathLenConstraint().intValue();
  }

  private static boolean permits(NameConstraints constraints, List<String> dnsNames) {
    PKIXNameConstraintValidator validator = new PKIXNameConstraintValidator();
    GeneralSubtree[] permitted = forDns(constraints.getPermittedSubtrees());
    validator.intersectPermittedSubtree(permitted);
    Stream.of(forDns(constraints.getExcludedSubtrees())).forEach(validator::addExcludedSubtree);
    try {
      for (String name : dnsNames) {
        validator.checkPermitted(new GeneralName(GeneralName.dNSName, name));
        validator.checkExcluded(new GeneralName(GeneralName.dNSName, name));
      }
      return true;
    } catch (NameConstraintValidatorException e) {
      return false;
    }
  }

  private static GeneralSubtree[] forDns(GeneralSubtree @Nullable [] subtrees) {
    return Stream.ofNullable(subtrees)
        .flatMap(Stream::of)
        .filter(subtree -> subtree.getBase().getTagNo() == GeneralName.dNSName)
        .toArray(GeneralSubtree[]::new);
  }
}
