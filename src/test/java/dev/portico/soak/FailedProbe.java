package dev.portico.soak;

import java.time.Duration;

/** A steady request that failed. Times count from the start of the run. */
record FailedProbe(EntryPoint entryPoint, Duration start, Duration end, Kind kind, String detail) {
  /** TCP hides lost packets by sending them again, so an answer this late counts as none. */
  static final Duration TIMEOUT = Duration.ofSeconds(5);

  enum Kind {
    NO_ANSWER,
    WRONG_ANSWER
  }

  /** No fault allows a wrong answer, or a request that had timed out before the fault began. */
  boolean isAllowedBy(FaultRecord fault) {
    return kind == Kind.NO_ANSWER
        && end.compareTo(fault.start()) >= 0
        && start.plus(TIMEOUT).compareTo(fault.start()) >= 0
        && fault
            .allowsFailuresUntil(entryPoint)
            .filter(until -> start.compareTo(until) <= 0)
            .isPresent();
  }
}
