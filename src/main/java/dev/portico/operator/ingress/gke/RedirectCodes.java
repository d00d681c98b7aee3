package dev.portico.operator.ingress.gke;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names that FrontendConfigs and URL maps have for the status of a redirect. */
public final class RedirectCodes {
  static final Map<String, Integer> BY_NAME =
      Map.of(
          "MOVED_PERMANENTLY_DEFAULT",
          301,
          "FOUND",
          302,
          "SEE_OTHER",
          303,
          "TEMPORARY_REDIRECT",
          307,
          "PERMANENT_REDIRECT",
          308);

  private RedirectCodes() {}

  /** Any other code counts as 308, as it does on HAProxy. */
  public static String nameOf(@Nullable Integer code) {
    return BY_NAME.entrySet().stream()
        .filter(entry -> entry.getValue().equals(code))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse("PERMANENT_REDIRECT");
  }
}
