package dev.portico.operator.ingress.annotations;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AccessFilters;
import dev.portico.api.RouteFilter;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendTls;
import dev.portico.routing.ClusterView;
import dev.portico.routing.PasswordFile;
import dev.portico.tls.ParsedCertificate;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.cert.CRL;
import java.security.cert.CertificateFactory;
import java.security.cert.X509CRL;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * Reads the Secrets that access control relies on. A fault completes a sentence about the Secret.
 */
public final class SecretReader {
  /** As in the Secrets of cert-manager and of service accounts. */
  public static final String CA_KEY = "ca.crt";

  public static final String CRL_KEY = "ca.crl";
  public static final String CA_REMEDY =
      "Put the authority's certificate in PEM under the key " + CA_KEY;

  private final ClusterView cluster;
  private final RequestedFilters requested;

  public SecretReader(ClusterView cluster, RequestedFilters requested) {
    this.cluster = cluster;
    this.requested = requested;
  }

  /** Encoded afresh, so that nothing else in the Secret reaches the table. */
  public static Parsed<String> caBundle(ObjectKey secret, ClusterView cluster) {
    return find(secret, cluster)
        .map(
            found ->
                ParsedCertificate.allIn(new String(value(found, CA_KEY), US_ASCII)).stream()
                    .distinct()
                    .map(ParsedCertificate::pem)
                    .collect(Collectors.joining()))
        .require(pem -> !pem.isEmpty(), "has no certificate under the key " + CA_KEY)
        .require(
            pem -> pem.length() <= BackendTls.MAX_BUNDLE_LENGTH,
            "has more than " + BackendTls.MAX_BUNDLE_LENGTH + " bytes of certificates");
  }

  /** Asks for passwords, or closes the routes if the Secret has none. */
  public void requirePasswords(ObjectField field, AccessFilters.BasicAuth auth) {
    ObjectKey secret = ObjectKey.parse(auth.secret());
    Optional<PasswordFile> file =
        find(secret, cluster)
            .map(found -> PasswordFile.of(found.getData(), auth.keyPerUser()))
            .require(
                found -> !found.hashes().isEmpty(),
                "has no user with a usable hash"
                    + (auth.keyPerUser() ? "" : " under the key " + PasswordFile.KEY))
            .orReport(
                fault ->
                    requested.unenforceable(
                        field,
                        IfInvalid.PROTECTS,
                        "Secret " + secret + " " + fault,
                        "Run `htpasswd -cB auth USER && kubectl create secret generic "
                            + secret.name()
                            + " --namespace "
                            + secret.namespace()
                            + " --from-file auth`"));
    file.filter(found -> !found.unusable().isEmpty())
        .ifPresent(
            found ->
                requested.report(
                    Reason.NO_EFFECT.at(
                        field,
                        "Secret "
                            + secret
                            + " has "
                            + found.unusable().size()
                            + " user(s) whose hash cannot be checked, and who cannot sign in",
                        "Use " + PasswordFile.KINDS)));
    // Even while it is closed, so that the Secret's copy is emptied.
    requested.add(field, RouteFilter.of(auth), IfInvalid.PROTECTS);
  }

  /**
   * Asks for a certificate on each of the hosts, or closes those. The policy gets the authorities
   * and their revocation lists.
   */
  public void requireCertificates(
      ObjectField field,
      ObjectKey secret,
      Ingress ingress,
      BiFunction<String, String, AccessFilters.ClientCertificate> policy) {
    if (ingress.getSpec().getRules().isEmpty()
        || ingress.getSpec().getRules().stream()
            .anyMatch(rule -> requireNonNullElse(rule.getHost(), "").isEmpty())) {
      requested.unenforceable(
          field,
          IfInvalid.PROTECTS_HOST,
          "clients are asked for a certificate by the host's name, and a rule has none",
          "Give each rule a host");
      return;
    }
    caBundle(secret, cluster)
        .flatMap(
            bundle ->
                find(secret, cluster)
                    .flatMap(SecretReader::revocationLists)
                    .map(crl -> policy.apply(bundle, crl)))
        .orReport(
            fault ->
                requested.unenforceable(
                    field, IfInvalid.PROTECTS_HOST, "Secret " + secret + " " + fault, CA_REMEDY))
        .ifPresent(
            filter ->
                requested.addForHosts(field, RouteFilter.of(filter), IfInvalid.PROTECTS_HOST));
  }

  private static Parsed<String> revocationLists(Secret secret) {
    byte[] given = value(secret, CRL_KEY);
    StringBuilder pem = new StringBuilder();
    try {
      for (CRL list :
          given.length == 0
              ? List.<CRL>of()
              : CertificateFactory.getInstance("X.509")
                  .generateCRLs(new ByteArrayInputStream(given))) {
        pem.append("-----BEGIN X509 CRL-----\n")
            .append(Base64.getEncoder().encodeToString(((X509CRL) list).getEncoded()))
            .append("\n-----END X509 CRL-----\n");
      }
    } catch (GeneralSecurityException unreadable) {
      pem.setLength(0);
    }
    return new Parsed.Valid<>(pem.toString())
        .require(
            text -> text.isEmpty() == (given.length == 0),
            "has no revocation list of up to 48 KiB under the key " + CRL_KEY);
  }

  private static Parsed<Secret> find(ObjectKey secret, ClusterView cluster) {
    return cluster
        .secret(secret)
        .<Parsed<Secret>>map(Parsed.Valid::new)
        .orElse(new Parsed.Invalid<>("does not exist"));
  }

  private static byte[] value(Secret secret, String key) {
    return Base64.getMimeDecoder().decode(secret.getData().getOrDefault(key, ""));
  }
}
