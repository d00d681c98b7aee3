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
    return FilterParser.exactHost(stored.serverName())
        .require(
            unused -> stored.caBundle().length() <= MAX_BUNDLE_LENGTH,
            "has more than " + MAX_BUNDLE_LENGTH + " bytes of certificates")
        .require(
            unused -> CERTIFICATES.matcher(stored.caBundle()).matches(),
            "has no certificates in PEM")
        .map(name -> new BackendTls(name, stored.caBundle()));
  }
}
