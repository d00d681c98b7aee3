package dev.portico.kube.client;

import java.util.Optional;

/** What one trip to the server gave. */
sealed interface Attempt<T> {
  record Answered<T>(T answer) implements Attempt<T> {}

  /** The answer is the error response, where there was one. */
  record Failed<T>(ApiFailure failure, Optional<T> answer) implements Attempt<T> {}

  /** Makes one trip. */
  interface Call<T> {
    Attempt<T> run() throws InterruptedException;
  }
}
