package dev.portico.operator.apiservice.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectField;
import dev.portico.tls.ParsedCertificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.KeyPurposeId;

/**
 * Judges a backend's certificate as the API server does when it passes a request on.
 *
 * @param roots empty if spec.caBundle cannot be read
 * @param source where the roots come from, for messages
 */
public record ServingCertificateCheck(
    List<ParsedCertificate> roots, String source, String serverName) {
  private static final int MAX_NAMES_SHOWN = 4;

  /**
   * The result for one chain.
   *
   * @param finding completes a sentence about the endpoint
   * @param expiry the earliest in the chain, or the leaf's if the chain leads nowhere
   */
  public record Result(ApiServiceReason reason, String finding, Instant expiry) {}

  /** The system's roots are asked for only if the APIService has no bundle. */
  public static ServingCertificateCheck of(
      AggregatedApi api, Supplier<List<ParsedCertificate>> systemRoots) {
    String bundle = requireNonNullElse(api.object().getSpec().getCaBundle(), "");
    if (!bundle.isEmpty()) {
      return new ServingCertificateCheck(
          ParsedCertificate.allIn(new String(Base64.getMimeDecoder().decode(bundle), UTF_8)),
          "spec.caBundle",
          api.serverName());
    }
    return new ServingCertificateCheck(
        api.skipsVerification() ? List.of() : systemRoots.get(),
        "the system's roots (spec.caBundle is empty)",
        api.serverName());
  }

  static boolean hasUnreadableBundle(AggregatedApi api) {
    return !requireNonNullElse(api.object().getSpec().getCaBundle(), "").isEmpty()
        && of(api, List::of).roots().isEmpty();
  }

  /** Looks in Go's order, so the cause is the one in the API server's log. */
  public Result check(List<ParsedCertificate> chain, Instant now, Duration warning) {
    ParsedCertificate leaf = chain.get(0);
    if (!leaf.isValidAt(now)) {
      return outOfDate(leaf, leaf, now);
    }
    // Go ignores the common name.
    List<String> names = leaf.dnsNames();
    if (names.stream().noneMatch(this::covers)) {
      List<String> shown = names.stream().limit(MAX_NAMES_SHOWN).map(ObjectField::quote).toList();
      String listed = shown.isEmpty() ? "no DNS name" : String.join(", ", shown);
      return about(leaf, ApiServiceReason.WRONG_NAME, "for " + listed + ", not for " + serverName);
    }
    Optional<List<ParsedCertificate>> path = path(chain, now);
    if (path.isEmpty()) {
      String issuer = describe(leaf.issuer());
      return about(
          leaf,
          ApiServiceReason.UNKNOWN_AUTHORITY,
          "from " + issuer + ", which is not trusted by " + source);
    }
    Optional<ParsedCertificate> stale =
        path.get().stream().filter(each -> !each.isValidAt(now)).findFirst();
    if (stale.isPresent()) {
      return outOfDate(stale.get(), leaf, now);
    }
    if (!isForServers(leaf)) {
      return about(leaf, ApiServiceReason.WRONG_USAGE, "that is not meant for servers");
    }
    ParsedCertificate first =
        Collections.min(path.get(), Comparator.comparing(ParsedCertificate::notAfter));
    return about(
        first,
        now.plus(warning).isAfter(first.notAfter())
            ? ApiServiceReason.CERTIFICATE_EXPIRING_SOON
            : ApiServiceReason.CERTIFICATE_VALID,
        subject(first, leaf) + " expires at " + first.notAfter());
  }

  /** From the leaf to a root. Failing a current one, one that would hold but for its dates. */
  private Optional<List<ParsedCertificate>> path(List<ParsedCertificate> chain, Instant now) {
    return CertificatePath.find(chain, roots, issuer -> issuer.isValidAt(now))
        .or(() -> CertificatePath.find(chain, roots, issuer -> true));
  }

  private boolean covers(String name) {
    return name.equalsIgnoreCase(serverName)
        || name.equalsIgnoreCase("*" + serverName.substring(serverName.indexOf('.')));
  }

  private static Result outOfDate(ParsedCertificate stale, ParsedCertificate leaf, Instant now) {
    return now.isAfter(stale.notAfter())
        ? about(
            stale,
            ApiServiceReason.CERTIFICATE_EXPIRED,
            subject(stale, leaf) + " expired at " + stale.notAfter())
        : about(
            stale,
            ApiServiceReason.CERTIFICATE_NOT_YET_VALID,
            subject(stale, leaf) + " is not valid before " + stale.notBefore());
  }

  private static Result about(
      ParsedCertificate certificate, ApiServiceReason reason, String clause) {
    return new Result(reason, "has a certificate " + clause, certificate.notAfter());
  }

  private static String subject(ParsedCertificate certificate, ParsedCertificate leaf) {
    return certificate.equals(leaf) ? "that" : "whose CA " + describe(certificate.subject());
  }

  private static boolean isForServers(ParsedCertificate leaf) {
    return leaf.extension(Extension.extendedKeyUsage, ExtendedKeyUsage::getInstance)
        .map(
            usages ->
                usages.hasKeyPurposeId(KeyPurposeId.id_kp_serverAuth)
                    || usages.hasKeyPurposeId(KeyPurposeId.anyExtendedKeyUsage))
        .orElse(true);
  }

  private static String describe(String name) {
    return name.isEmpty() ? "(no name)" : ObjectField.quote(name);
  }
}
