package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.tls.TlsKeyPair;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The client certificate that a monitor's probes present, or why they go without. */
public record ProbeClientCertificate(Optional<TlsKeyPair> keyPair, List<Problem> problems) {
  /**
   * Refuses a Secret that is exposed, broken or out of date.
   *
   * @param secrets gives the key pair in a Secret, or nothing if there is no such Secret
   */
  public static ProbeClientCertificate of(
      APIServiceMonitor monitor,
      Function<ObjectKey, Optional<Parsed<TlsKeyPair>>> secrets,
      String ownNamespace,
      Instant now) {
    APIServiceMonitorSpec.ClientCertificate wanted = monitor.specOrDefault().clientCertificate();
    if (wanted == null) {
      return new ProbeClientCertificate(Optional.empty(), List.of());
    }
    BiFunction<Reason, String, ProbeClientCertificate> refusal =
        (reason, fault) ->
            new ProbeClientCertificate(
                Optional.empty(),
                List.of(
                    reason.at(
                        ObjectField.of(monitor, "spec.clientCertificate"),
                        "Secret " + wanted.key() + " " + fault,
                        remedy(reason) + "; until then, probes present no certificate")));
    if (wanted.namespace().equals(ownNamespace)) {
      return refusal.apply(
          Reason.SECRET_EXPOSED,
          "is in Portico's own namespace, where the HAProxy pods can read every Secret");
    }
    Parsed<TlsKeyPair> parsed = secrets.apply(wanted.key()).orElse(null);
    if (parsed instanceof Parsed.Invalid<TlsKeyPair> invalid) {
      return refusal.apply(Reason.INVALID_CLIENT_CERTIFICATE, invalid.fault());
    }
    if (!(parsed instanceof Parsed.Valid<TlsKeyPair> valid)) {
      return refusal.apply(Reason.CLIENT_SECRET_NOT_FOUND, "does not exist");
    }
    TlsKeyPair pair = valid.value();
    if (now.isBefore(pair.notBefore()) || now.isAfter(pair.notAfter())) {
      return refusal.apply(
          Reason.INVALID_CLIENT_CERTIFICATE,
          "has a certificate that is valid only from "
              + pair.notBefore()
              + " to "
              + pair.notAfter());
    }
    return new ProbeClientCertificate(Optional.of(pair), List.of());
  }

  private static String remedy(Reason reason) {
    return switch (reason) {
      case SECRET_EXPOSED -> "Move it to another namespace";
      case SECRET_NOT_FOUND -> "Create it";
      default -> "Put a current key pair into it";
    };
  }
}
