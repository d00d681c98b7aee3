package dev.portico.soak;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** What {@code make soak} passes on. The defaults give the short run of {@code make test}. */
record SoakOptions(long seed, Duration duration) {
  static final long SHORT_RUN_SEED = 3;

  static SoakOptions parse(UnaryOperator<String> property, LongSupplier randomSeed) {
    String seed = requireNonNullElse(property.apply("soak.seed"), "" + SHORT_RUN_SEED);
    String minutes = requireNonNullElse(property.apply("soak.minutes"), "0");
    if (!seed.matches("random|[0-9]{1,18}")) {
      throw new IllegalArgumentException("SEED must be a number of up to 18 digits, not " + seed);
    }
    if (!minutes.matches("[0-9]{1,6}")) {
      throw new IllegalArgumentException("MINUTES must be a whole number, not " + minutes);
    }
    return new SoakOptions(
        seed.equals("random") ? randomSeed.getAsLong() : Long.parseLong(seed),
        Duration.ofMinutes(Long.parseLong(minutes)));
  }

  @Override
  public String toString() {
    return "make soak SEED=" + seed + " MINUTES=" + duration.toMinutes();
  }
}
