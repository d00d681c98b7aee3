package dev.portico.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The figures of every round, and the table that sums them up. */
final class Results {
  private final Map<Contender, Map<Figure, List<Double>>> rounds = new EnumMap<>(Contender.class);

  /** Less is better for each. */
  enum Figure {
    START("Start to serving, s", 1),
    WRITE("API write to traffic, ms", 0),
    CONNECT("Connect, us", 1),
    MEMORY("Resident memory, MiB", 0);

    private final String heading;
    private final int decimals;

    Figure(String heading, int decimals) {
      this.heading = heading;
      this.decimals = decimals;
    }
  }

  void add(Contender contender, Figure figure, double value) {
    rounds
        .computeIfAbsent(contender, key -> new EnumMap<>(Figure.class))
        .computeIfAbsent(figure, key -> new ArrayList<>())
        .add(value);
  }

  /** In Markdown. */
  String table() {
    StringBuilder table = new StringBuilder(row("", figure -> figure.heading));
    table.append("|---".repeat(Figure.values().length + 1)).append("|\n");
    for (Contender contender : rounds.keySet()) {
      table.append(
          row(contender.title(), figure -> spread(contender, figure).format(figure.decimals)));
    }
    if (rounds.size() > 1) {
      table.append(
          row(
              "Best peer / Portico",
              figure -> bestPeer(figure).over(spread(Contender.PORTICO, figure)).format(2)));
    }
    return table.toString();
  }

  private Spread bestPeer(Figure figure) {
    return rounds.keySet().stream()
        .filter(contender -> contender != Contender.PORTICO)
        .map(peer -> spread(peer, figure))
        .min(Comparator.comparingDouble(Spread::median))
        .orElseThrow();
  }

  private Spread spread(Contender contender, Figure figure) {
    return Spread.of(rounds.get(contender).get(figure));
  }

  private static String row(String title, Function<Figure, String> cell) {
    return Stream.of(Figure.values())
        .map(cell)
        .collect(Collectors.joining(" | ", "| " + title + " | ", " |\n"));
  }
}
