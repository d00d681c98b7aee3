package dev.portico.cli.manifest;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** Suggests the word that a typo may have meant. */
public final class SpellingSuggestions {
  private SpellingSuggestions() {}

  /** The closest candidate that at most two edits lead to, whatever the case. */
  public static Optional<String> nearest(String word, Collection<String> candidates) {
    int allowed = word.length() < 5 ? 1 : 2;
    return candidates.stream()
        .filter(each -> Math.abs(each.length() - word.length()) <= allowed)
        .filter(each -> distance(word, each) <= allowed)
        .min(
            Comparator.comparingInt((String each) -> distance(word, each))
                .thenComparing(Comparator.naturalOrder()));
  }

  /** The edit distance, in which swapping two adjacent letters is one edit. */
  private static int distance(String one, String other) {
    char[] a = one.toLowerCase(Locale.ROOT).toCharArray();
    char[] b = other.toLowerCase(Locale.ROOT).toCharArray();
    int[][] cost = new int[a.length + 1][b.length + 1];
    for (int i = 0; i <= a.length; i++) {
      for (int j = 0; j <= b.length; j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length][b.length];
  }
}
