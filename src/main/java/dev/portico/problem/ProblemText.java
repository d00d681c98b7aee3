package dev.portico.problem;

import java.util.Optional;

/**
 * The parts of a problem's message.
 *
 * @param field empty if the message names no object
 * @param remedy empty if it has none
 */
public record ProblemText(Optional<ObjectField> field, String fault, String remedy) {
  /** All but the remedy. */
  public String statement() {
    return field.map(subject -> subject + ": ").orElse("") + fault;
  }

  @Override
  public String toString() {
    return remedy.isEmpty() ? statement() : statement() + " " + remedy;
  }
}
