package dev.portico.bench;

/** A column of results. */
record Figure(String heading, int decimals, boolean moreIsBetter) {
  static Figure cost(String heading, int decimals) {
    return new Figure(heading, decimals, false);
  }

  static Figure rate(String heading) {
    return new Figure(heading, 0, true);
  }

  /** Above 1 if ours is the better. */
  Spread lead(Spread ours, Spread theirs) {
    return moreIsBetter ? ours.over(theirs) : theirs.over(ours);
  }
}
