package dev.portico.proxy.config;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The texts of the rules that need the script. None is ever changed: a new one is added under its
 * own id, and then one write to the route map switches to it.
 */
final class RuleMap {
  static final String FILE = "rules.map";

  /** A command must fit HAProxy's buffer, and a line of the file its own. */
  private static final int PART_LENGTH = 8192;

  private final ReferenceCounts<String> references = new ReferenceCounts<>();
  private final Map<String, String> texts = new HashMap<>();

  List<RuntimeCommand> acquire(RuleEncoder.Encoded rules) {
    List<RuntimeCommand> commands = new ArrayList<>();
    rules
        .texts()
        .forEach(
            (id, text) -> {
              if (references.add(id)) {
                texts.put(id, text);
                parts(id, text)
                    .forEach(
                        (key, part) -> commands.add(RuntimeCommand.of("add map", FILE, key, part)));
              }
            });
    return commands;
  }

  void release(RuleEncoder.Encoded rules) {
    rules.texts().keySet().forEach(references::remove);
  }

  void markUnused() {
    references.markUnused();
  }

  List<RuntimeCommand> sweep() {
    return references.sweep().stream()
        .flatMap(id -> parts(id, requireNonNull(texts.remove(id))).keySet().stream())
        .map(key -> RuntimeCommand.of("del map", FILE, key))
        .toList();
  }

  Map<String, String> entries() {
    Map<String, String> entries = new HashMap<>();
    texts.forEach((id, text) -> entries.putAll(parts(id, text)));
    return entries;
  }

  private static Map<String, String> parts(String id, String text) {
    Map<String, String> parts = new LinkedHashMap<>();
    for (int start = 0; start < text.length(); start += PART_LENGTH) {
      int end = Math.min(start + PART_LENGTH, text.length());
      parts.put(id + parts.size(), text.substring(start, end) + (end < text.length() ? "+" : ""));
    }
    return parts;
  }
}
