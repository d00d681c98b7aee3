package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.problem.Parsed;
import java.util.regex.Pattern;

/**
 * Whom a backend's certificate must be from and for.
 *
 * @param caBundle nothing but certificates in PEM
 */
public record BackendTls(Host serverName, String caBundle) {
  /** It reaches HAProxy as the payload of one command. */
  public static final int MAX_BUNDLE_LENGTH = 28 * 1024;

  private static final Pattern CERTIFICATES =
      Pattern.compile(
          "(?:-----BEGIN CERTIFICATE-----\\n"
              + "(?:[A-Za-z0-9+/=]{1,76}+\\n"
              + ")++-----END CERTIFICATE-----\\n"
              + ")++");

  public static Parsed<BackendTls> parse(BackendSettings.TlsVerification stored) {
    return bundle(stored.caBundle())
        .flatMap(
            pem ->
                FilterParser.exactHost(stored.serverName()).map(name -> new BackendTls(name, pem)));
  }

  static Parsed<String> bundle(String pem) {
    return new Parsed.Valid<>(pem)
        .require(
            text -> text.length() <= MAX_BUNDLE_LENGTH,
            "has more than " + MAX_BUNDLE_LENGTH + " bytes of certificates")
        .require(CERTIFICATES.asMatchPredicate(), "has no certificates in PEM");
  }
}
