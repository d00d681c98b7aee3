package dev.portico.api;

/** A kind of problem. Each job has an enum of them. */
public interface Cause {
  /** Public: it is the reason of conditions and Events. */
  String code();

  /** The condition that it turns false. */
  String conditionType();

  Problem.Severity severity();

  /** A problem with one field of one object, and what to do about it. */
  default Problem at(Field field, String fault, String remedy) {
    return new Problem(
        code(), conditionType(), severity(), field + ": " + fault + ". " + remedy + ".");
  }
}
