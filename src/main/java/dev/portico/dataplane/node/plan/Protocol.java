package dev.portico.dataplane.node.plan;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The protocols that a Service port can have. */
public enum Protocol {
  TCP,
  UDP,
  SCTP;

  /** None means TCP. Empty for one that a later Kubernetes may add. */
  static Optional<Protocol> parse(@Nullable String text) {
    return switch (requireNonNullElse(text, "TCP")) {
      case "TCP" -> Optional.of(TCP);
      case "UDP" -> Optional.of(UDP);
      case "SCTP" -> Optional.of(SCTP);
      default -> Optional.empty();
    };
  }
}
