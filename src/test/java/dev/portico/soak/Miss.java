package dev.portico.soak;

import java.time.Duration;

/** A steady request that went wrong. Times count from the start of the run. */
record Miss(Way way, Duration start, Duration end, Kind kind, String detail) {
  /** TCP hides lost packets by sending them again, so an answer this late counts as none. */
  static final Duration TOO_LATE = Duration.ofSeconds(5);

  enum Kind {
    NO_ANSWER,
    WRONG_ANSWER
  }

  /** No fault excuses a wrong answer, or a request that was already too late when it struck. */
  boolean isExcusedBy(Hit hit) {
    return kind == Kind.NO_ANSWER
        && end.compareTo(hit.start()) >= 0
        && start.plus(TOO_LATE).compareTo(hit.start()) >= 0
        && hit.excusesUntil(way).filter(until -> start.compareTo(until) <= 0).isPresent();
  }
}
