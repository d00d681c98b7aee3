package dev.portico.apiservice.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Field;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.security.InvalidAlgorithmParameterException;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.CertificateParsingException;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.PKIXCertPathBuilderResult;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Judges a backend's certificate as the API server does when it passes a request on.
 *
 * @param roots empty if spec.caBundle cannot be read
 * @param source where the roots come from, for messages
 */
public record Trust(List<X509Certificate> roots, String source, String serverName) {
  private static final int DNS_NAME = 2;
  private static final int MAX_NAMES_SHOWN = 4;
  private static final Set<String> SERVER_USAGES = Set.of("1.3.6.1.5.5.7.3.1", "2.5.29.37.0");
  private static final Pattern PEM = Pattern.compile("-----BEGIN CERTIFICATE-----([^-]*+)-----END");

  /**
   * The verdict on one chain.
   *
   * @param finding completes a sentence about the endpoint
   * @param expiry the earliest in the chain, or the leaf's if the chain leads nowhere
   */
  public record Judgement(ApiReason reason, String finding, Instant expiry) {}

  /** The system's roots are asked for only if the APIService has no bundle. */
  public static Trust of(Api api, Supplier<List<X509Certificate>> systemRoots) {
    String bundle = requireNonNullElse(api.object().getSpec().getCaBundle(), "");
    if (!bundle.isEmpty()) {
      return new Trust(
          certificates(new String(Base64.getMimeDecoder().decode(bundle), UTF_8)),
          "spec.caBundle",
          api.serverName());
    }
    return new Trust(
        api.skipsVerification() ? List.of() : systemRoots.get(),
        "the system's roots (spec.caBundle is empty)",
        api.serverName());
  }

  /** Skips what it cannot read, as Go does. */
  public static List<X509Certificate> certificates(String pem) {
    return PEM.matcher(pem).results().flatMap(block -> certificate(block.group(1))).toList();
  }

  static boolean hasUnreadableBundle(Api api) {
    return !requireNonNullElse(api.object().getSpec().getCaBundle(), "").isEmpty()
        && of(api, List::of).roots().isEmpty();
  }

  /** Looks in Go's order, so the cause is the one in the API server's log. */
  public Judgement judge(List<X509Certificate> chain, Instant now, Duration warning) {
    X509Certificate leaf = chain.get(0);
    if (!isCurrent(leaf, now)) {
      return outOfDate(leaf, leaf, now);
    }
    List<String> names = names(leaf);
    if (names.stream().noneMatch(this::covers)) {
      List<String> shown = names.stream().limit(MAX_NAMES_SHOWN).map(Field::quote).toList();
      String listed = shown.isEmpty() ? "no DNS name" : String.join(", ", shown);
      return about(leaf, ApiReason.WRONG_NAME, "for " + listed + ", not for " + serverName);
    }
    Optional<List<X509Certificate>> path = path(chain, now);
    if (path.isEmpty()) {
      String issuer = Field.quote(leaf.getIssuerX500Principal().getName());
      return about(
          leaf,
          ApiReason.UNKNOWN_AUTHORITY,
          "from " + issuer + ", which is not trusted by " + source);
    }
    Optional<X509Certificate> stale =
        path.get().stream().filter(each -> !isCurrent(each, now)).findFirst();
    if (stale.isPresent()) {
      return outOfDate(stale.get(), leaf, now);
    }
    if (!isForServers(leaf)) {
      return about(leaf, ApiReason.WRONG_USAGE, "that is not meant for servers");
    }
    X509Certificate first = Collections.min(path.get(), Comparator.comparing(Trust::expiry));
    return about(
        first,
        now.plus(warning).isAfter(expiry(first))
            ? ApiReason.CERTIFICATE_EXPIRING_SOON
            : ApiReason.CERTIFICATE_VALID,
        subject(first, leaf) + " expires at " + expiry(first));
  }

  static Instant expiry(X509Certificate certificate) {
    return certificate.getNotAfter().toInstant();
  }

  /** From the leaf to a root. Failing a current one, one that would hold but for its dates. */
  private Optional<List<X509Certificate>> path(List<X509Certificate> chain, Instant now) {
    return build(chain, roots.stream().filter(root -> isCurrent(root, now)).toList(), now)
        .or(() -> build(chain, roots, now))
        .or(
            () ->
                chain.stream()
                    .filter(each -> !isCurrent(each, now))
                    .flatMap(each -> Stream.of(each.getNotBefore().toInstant(), expiry(each)))
                    .flatMap(then -> build(chain, roots, then).stream())
                    .findFirst());
  }

  private static Optional<List<X509Certificate>> build(
      List<X509Certificate> chain, List<X509Certificate> anchors, Instant at) {
    if (anchors.contains(chain.get(0))) {
      return Optional.of(chain.subList(0, 1));
    }
    X509CertSelector leaf = new X509CertSelector();
    leaf.setCertificate(chain.get(0));
    try {
      PKIXBuilderParameters parameters =
          new PKIXBuilderParameters(
              anchors.stream().map(root -> new TrustAnchor(root, null)).collect(Collectors.toSet()),
              leaf);
      parameters.setRevocationEnabled(false);
      parameters.setDate(Date.from(at));
      parameters.addCertStore(
          CertStore.getInstance("Collection", new CollectionCertStoreParameters(chain)));
      var built = (PKIXCertPathBuilderResult) CertPathBuilder.getInstance("PKIX").build(parameters);
      return Optional.of(
          Stream.<Certificate>concat(
                  built.getCertPath().getCertificates().stream(),
                  Stream.of(built.getTrustAnchor().getTrustedCert()))
              .map(X509Certificate.class::cast)
              .toList());
    } catch (CertPathBuilderException | InvalidAlgorithmParameterException noPathOrNoAnchor) {
      return Optional.empty();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has PKIX", e);
    }
  }

  private boolean covers(String name) {
    return name.equalsIgnoreCase(serverName)
        || name.equalsIgnoreCase("*" + serverName.substring(serverName.indexOf('.')));
  }

  private static Judgement outOfDate(X509Certificate stale, X509Certificate leaf, Instant now) {
    return now.isAfter(expiry(stale))
        ? about(
            stale,
            ApiReason.CERTIFICATE_EXPIRED,
            subject(stale, leaf) + " expired at " + expiry(stale))
        : about(
            stale,
            ApiReason.CERTIFICATE_NOT_YET_VALID,
            subject(stale, leaf) + " is not valid before " + stale.getNotBefore().toInstant());
  }

  private static Judgement about(X509Certificate certificate, ApiReason reason, String clause) {
    return new Judgement(reason, "has a certificate " + clause, expiry(certificate));
  }

  private static String subject(X509Certificate certificate, X509Certificate leaf) {
    return certificate.equals(leaf)
        ? "that"
        : "whose CA " + Field.quote(certificate.getSubjectX500Principal().getName());
  }

  private static boolean isCurrent(X509Certificate certificate, Instant now) {
    return !now.isBefore(certificate.getNotBefore().toInstant())
        && !now.isAfter(expiry(certificate));
  }

  private static boolean isForServers(X509Certificate leaf) {
    try {
      List<String> usages = leaf.getExtendedKeyUsage();
      return usages == null || usages.stream().anyMatch(SERVER_USAGES::contains);
    } catch (CertificateParsingException e) {
      return false;
    }
  }

  /** Go ignores the common name. */
  private static List<String> names(X509Certificate leaf) {
    try {
      return Stream.ofNullable(leaf.getSubjectAlternativeNames())
          .flatMap(Collection::stream)
          .filter(name -> name.get(0).equals(DNS_NAME))
          .map(name -> name.get(1).toString())
          .toList();
    } catch (CertificateParsingException e) {
      return List.of();
    }
  }

  private static Stream<X509Certificate> certificate(String base64) {
    try {
      InputStream der = new ByteArrayInputStream(Base64.getMimeDecoder().decode(base64));
      return Stream.of(
          (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(der));
    } catch (CertificateException | IllegalArgumentException e) {
      return Stream.empty();
    }
  }
}
