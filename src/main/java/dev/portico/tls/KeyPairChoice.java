package dev.portico.tls;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/** The key pair to serve for a Secret, if any, and what is wrong with that Secret. */
public record KeyPairChoice(Optional<TlsKeyPair> keyPair, Optional<Problem> problem) {
  /** An issuer's clock may run a little ahead of ours. */
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

  private static final String KEPT = "; the last good certificate is still served";

  /**
   * A renewal that is missing, broken or out of date does not replace a good key pair.
   *
   * @param field the reference to the Secret
   * @param copy the operator's copy, which is the last good one
   * @param otherwise what happens when there is no key pair at all
   */
  public static KeyPairChoice of(
      ObjectField field,
      ObjectKey name,
      Optional<Secret> secret,
      Optional<Secret> copy,
      Instant now,
      String otherwise) {
    Supplier<Optional<TlsKeyPair>> lastGood =
        () -> copy.flatMap(kept -> TlsKeyPair.parse(kept).ifValid());
    Parsed<TlsKeyPair> parsed =
        secret.map(TlsKeyPair::parse).orElse(new Parsed.Invalid<>("does not exist"));
    if (parsed instanceof Parsed.Invalid<TlsKeyPair> invalid) {
      Optional<TlsKeyPair> kept = lastGood.get();
      String fault =
          "Secret " + name + " " + invalid.fault() + (kept.isPresent() ? KEPT : "; " + otherwise);
      Problem problem =
          secret.isEmpty()
              ? Reason.SECRET_NOT_FOUND.at(field, fault, "Create it, or correct the name")
              : Reason.INVALID_CERTIFICATE.at(
                  field, fault, "Put a valid certificate and its key into the Secret");
      return new KeyPairChoice(kept, Optional.of(problem));
    }
    TlsKeyPair offered = parsed.ifValid().orElseThrow();
    if (isCurrent(offered, now)) {
      return new KeyPairChoice(Optional.of(offered), Optional.empty());
    }
    Optional<TlsKeyPair> kept = lastGood.get().filter(keyPair -> isCurrent(keyPair, now));
    String subject = "the certificate in Secret " + name;
    String consequence = kept.isPresent() ? KEPT : "; clients will refuse it";
    Problem problem =
        now.isAfter(offered.notAfter())
            ? Reason.CERTIFICATE_EXPIRED.at(
                field, subject + " expired at " + offered.notAfter() + consequence, "Renew it")
            : Reason.INVALID_CERTIFICATE.at(
                field,
                subject + " is not valid until " + offered.notBefore() + consequence,
                "Wait, or check the issuer's clock");
    return new KeyPairChoice(kept.or(() -> Optional.of(offered)), Optional.of(problem));
  }

  /** Whether the problem leaves clients with a good certificate. */
  public static boolean keepsLastGood(Problem problem) {
    return problem.message().contains(KEPT);
  }

  public static boolean isCurrent(TlsKeyPair keyPair, Instant now) {
    return !now.isAfter(keyPair.notAfter()) && !now.plus(CLOCK_SKEW).isBefore(keyPair.notBefore());
  }
}
