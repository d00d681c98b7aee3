package dev.portico.operator.ingress.translate;

import dev.portico.api.BackendSettings;
import dev.portico.api.ServiceBackend;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.SecretReader;
import dev.portico.operator.ingress.nginx.NginxBackends;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.Optional;

/** Adds what an Ingress's annotations say of its backends to each Service port's settings. */
final class BackendAnnotations {

  private final TranslationContext context;
  private final Optional<Parsed<String>> caBundle;

  BackendAnnotations(TranslationContext context) {
    this.context = context;
    caBundle =
        context
            .settings()
            .caSecret()
            .map(context::sibling)
            .map(secret -> SecretReader.caBundle(secret, context.cluster()));
  }

  /** Why the backend cannot be verified as asked. It then gets no requests. */
  Optional<Problem> unverifiable(ServiceBackend backend) {
    ObjectField field = ObjectField.annotation(context.ingress(), OwnAnnotations.CA_SECRET);
    if (caBundle.orElse(null) instanceof Parsed.Invalid<String> invalid) {
      return Optional.of(
          Reason.PROTECTION_NOT_ENFORCED.at(
              field,
              "Secret "
                  + context.settings().caSecret().orElseThrow()
                  + " "
                  + invalid.fault()
                  + ", so its routes answer 503",
              SecretReader.CA_REMEDY));
    }
    return caBundle
        .filter(unused -> !backend.protocol().usesTls())
        .map(
            unused ->
                Reason.PROTECTION_NOT_ENFORCED.at(
                    field,
                    "port "
                        + backend.port()
                        + " of Service "
                        + backend.service()
                        + " is not spoken to over TLS, so its routes answer 503",
                    "Give the Service port the appProtocol https or grpcs"));
  }

  /** A BackendConfig's affinity wins, since every Ingress of the Service shares it. */
  Optional<BackendSettings> addTo(Optional<BackendSettings> configured, ServiceBackend backend) {
    NginxBackends nginx = context.nginx().backends();
    Optional<BackendSettings.Affinity> affinity = context.settings().affinity().or(nginx::affinity);
    Optional<String> authorities =
        caBundle
            .flatMap(Parsed::ifValid)
            .or(() -> nginx.caBundle().filter(unused -> nginx.usesTls(backend)));
    BackendSettings.Connection connection = nginx.connection(backend);
    if (affinity.isEmpty() && authorities.isEmpty() && connection == null) {
      return configured;
    }
    BackendSettings settings =
        configured.orElse(
            new BackendSettings(
                backend.service(), backend.port(), BackendSettings.Traffic.DEFAULT, null, null));
    Optional<BackendSettings.Affinity> own = Optional.ofNullable(settings.traffic().affinity());
    if (own.isPresent() && affinity.isPresent() && !own.equals(affinity)) {
      context.report(
          Reason.NO_EFFECT.at(
              ObjectField.annotation(context.ingress(), OwnAnnotations.AFFINITY),
              "the BackendConfig of Service " + backend.service() + " overrides it there",
              "Remove one of the two"));
    }
    String serverName =
        context
            .settings()
            .serverName()
            .or(nginx::serverName)
            .orElse(
                backend.service() + "." + context.ingress().getMetadata().getNamespace() + ".svc");
    return Optional.of(
        settings
            .with(
                own.or(() -> affinity).orElse(null),
                authorities
                    .map(pem -> new BackendSettings.TlsVerification(serverName, pem))
                    .orElse(null))
            .connecting(connection));
  }
}
