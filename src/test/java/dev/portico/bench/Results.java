package dev.portico.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The figures of every round, and the table that sums them up. */
final class Results {
  private final String ours;
  private final String comparison;
  private final Set<Figure> figures = new LinkedHashSet<>();
  private final Map<String, Map<Figure, List<Double>>> rounds = new LinkedHashMap<>();

  /** The row of this title is compared with the best of the others. */
  Results(String ours) {
    this(ours, "Lead over the best peer");
  }

  /** With another title for the row that compares. */
  Results(String ours, String comparison) {
    this.ours = ours;
    this.comparison = comparison;
  }

  void add(String title, Figure figure, double value) {
    figures.add(figure);
    rounds
        .computeIfAbsent(title, key -> new HashMap<>())
        .computeIfAbsent(figure, key -> new ArrayList<>())
        .add(value);
  }

  boolean isEmpty() {
    return rounds.isEmpty();
  }

  /** In Markdown. */
  String table() {
    StringBuilder table = new StringBuilder(row("", Figure::heading));
    table.append("|---".repeat(figures.size() + 1)).append("|\n");
    for (String title : rounds.keySet()) {
      table.append(row(title, figure -> spread(title, figure).format(figure.decimals())));
    }
    if (rounds.size() > 1) {
      table.append(row(comparison, figure -> leastLead(figure).format(2)));
    }
    return table.toString();
  }

  private Spread leastLead(Figure figure) {
    return rounds.keySet().stream()
        .filter(title -> !title.equals(ours))
        .map(peer -> figure.lead(spread(ours, figure), spread(peer, figure)))
        .min(Comparator.comparingDouble(Spread::median))
        .orElseThrow();
  }

  private Spread spread(String title, Figure figure) {
    return Spread.of(rounds.get(title).get(figure));
  }

  private String row(String title, Function<Figure, String> cell) {
    return figures.stream()
        .map(cell)
        .collect(Collectors.joining(" | ", "| " + title + " | ", " |\n"));
  }
}
