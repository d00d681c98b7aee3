package dev.portico.routing;

import dev.portico.problem.Parsed;

/** The path and query that a health check asks for. */
public record HealthCheckPath(String value) {
  public static final int MAX_LENGTH = 256;

  public HealthCheckPath {
    if (!isValid(value)) {
      throw new IllegalArgumentException("Not a path to check");
    }
  }

  public static Parsed<HealthCheckPath> parse(String text) {
    return isValid(text)
        ? new Parsed.Valid<>(new HealthCheckPath(text))
        : new Parsed.Invalid<>(
            "is not a path of up to " + MAX_LENGTH + " letters, digits and -._~/%?&=+,:@");
  }

  private static boolean isValid(String text) {
    return text.length() <= MAX_LENGTH && text.matches("/[-A-Za-z0-9._~/%?&=+,:@]*");
  }
}
