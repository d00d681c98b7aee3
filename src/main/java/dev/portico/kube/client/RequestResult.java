package dev.portico.kube.client;

import java.util.Optional;

/** The result of sending a request once. */
sealed interface RequestResult<T> {
  record Answered<T>(T answer) implements RequestResult<T> {}

  /** The answer is the error response, where there was one. */
  record Failed<T>(ApiFailure failure, Optional<T> answer) implements RequestResult<T> {}

  /** Sends the request once. */
  interface Call<T> {
    RequestResult<T> run() throws InterruptedException;
  }
}
