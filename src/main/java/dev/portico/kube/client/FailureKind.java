package dev.portico.kube.client;

import java.util.Locale;

/** Every way in which a request can fail. Callers act on this, never on a message. */
public enum FailureKind {
  NOT_FOUND,
  ALREADY_EXISTS,
  CONFLICT,
  /** The resource version is no longer, or not yet, one that the server can continue from. */
  EXPIRED,
  THROTTLED,
  UNAVAILABLE,
  /** Also a credential that is not accepted, by either side. */
  FORBIDDEN,
  INVALID;

  /** As it appears in metrics. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
