package dev.portico.manifest;

import dev.portico.api.Problem;
import java.util.Optional;

/** A problem, and the line that causes it if the input has one. */
public record Flaw(Problem problem, Optional<Place> place) {
  static Flaw at(Place place, Problem problem) {
    return new Flaw(problem, Optional.of(place));
  }
}
