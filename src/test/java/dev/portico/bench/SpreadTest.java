package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SpreadTest {
  @Test
  void isTheMedianAndTheRange() {
    assertThat(Spread.of(List.of(9.0, 1.0, 2.0)).format(0)).isEqualTo("2 (1-9)");
    assertThat(Spread.of(List.of(9.0, 1.0, 2.0, 3.0)).format(1)).isEqualTo("2.5 (1.0-9.0)");
  }

  @Test
  void aRatioSpansTheLeastAndTheMostFavourablePair() {
    assertThat(new Spread(20, 10, 40).over(new Spread(4, 2, 5))).isEqualTo(new Spread(5, 2, 20));
  }
}
