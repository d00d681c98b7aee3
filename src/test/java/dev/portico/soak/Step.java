package dev.portico.soak;

import java.time.Duration;

/** An action, and how long after the start of its round it is due. */
record Step(Duration due, Action action) {
  sealed interface Action permits Change, Fault {
    /** The actions of one lane wait for each other. Lanes run side by side. */
    String lane();
  }
}
