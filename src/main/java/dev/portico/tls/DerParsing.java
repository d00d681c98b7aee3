package dev.portico.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Optional;

/** Bouncy Castle reports a malformed structure with any of several unchecked exceptions. */
final class DerParsing {
  interface Parser<T> {
    T get() throws IOException, GeneralSecurityException;
  }

  private DerParsing() {}

  static <T> Optional<T> ifWellFormed(Parser<T> parser) {
    try {
      return Optional.ofNullable(parser.get());
    } catch (IOException | GeneralSecurityException | RuntimeException malformed) {
      return Optional.empty();
    }
  }
}
