package dev.portico.soak;

import java.time.Duration;

/** An action, and how long after the start of its round it is due. */
record SoakStep(Duration due, Action action) {
  sealed interface Action permits RandomChange, InjectedFault {
    /** The actions of one queue run in order. Queues run in parallel. */
    String queue();
  }
}
