package dev.portico.bench;

import java.util.Collection;
import java.util.Locale;

/** One figure over the rounds of a run. */
record Spread(double median, double least, double most) {
  static Spread of(Collection<Double> values) {
    double[] sorted = values.stream().mapToDouble(value -> value).sorted().toArray();
    int last = sorted.length - 1;
    return new Spread((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
  }

  /** The range is the widest that any two rounds allow. */
  Spread over(Spread divisor) {
    return new Spread(median / divisor.median, least / divisor.most, most / divisor.least);
  }

  String format(int decimals) {
    return String.format(
        Locale.ROOT,
        "%.Nf (%.Nf-%.Nf)".replace("N", Integer.toString(decimals)),
        median,
        least,
        most);
  }
}
