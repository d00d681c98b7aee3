package dev.portico.net;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The protocols that a Service port can have. */
public enum Protocol {
  TCP,
  UDP,
  SCTP;

  /** Null means TCP. Empty for a protocol that a later Kubernetes may add. */
  public static Optional<Protocol> parse(@Nullable String text) {
    return switch (requireNonNullElse(text, "TCP")) {
      case "TCP" -> Optional.of(TCP);
      case "UDP" -> Optional.of(UDP);
      case "SCTP" -> Optional.of(SCTP);
      default -> Optional.empty();
    };
  }
}
