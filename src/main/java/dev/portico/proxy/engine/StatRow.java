package dev.portico.proxy.engine;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The numbers in one row of "show stat", by column. */
record StatRow(Map<String, Long> numbers) {
  static final StatRow EMPTY = new StatRow(Map.of());
  static final List<String> RESPONSE_CLASSES = List.of("1xx", "2xx", "3xx", "4xx", "5xx", "other");

  /** The table is a line of names, and then lines of values. */
  static StatRow first(String table) {
    List<String[]> rows = table.lines().limit(2).map(line -> line.split(",", -1)).toList();
    Map<String, Long> numbers = new HashMap<>();
    for (int i = 0; rows.size() > 1 && i < Math.min(rows.get(0).length, rows.get(1).length); i++) {
      String value = rows.get(1)[i];
      if (!value.isEmpty() && value.length() <= 18 && value.chars().allMatch(Character::isDigit)) {
        numbers.put(rows.get(0)[i], Long.parseLong(value));
      }
    }
    return new StatRow(numbers);
  }

  long get(String column) {
    return numbers.getOrDefault(column, 0L);
  }

  long responses() {
    return RESPONSE_CLASSES.stream().mapToLong(code -> get("hrsp_" + code)).sum();
  }
}
