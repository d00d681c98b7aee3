package dev.portico.cli.manifest;

import java.util.Optional;
import java.util.function.Supplier;

/** Counts what the whole input holds, so that none can exhaust the reader's memory or time. */
final class InputLimits {
  /** With aliases written out. */
  static final int MAX_MEBIBYTES = 16;

  /** The YAML parser's time grows with the square of a line's length. */
  static final int MAX_LINE_MEBIBYTES = 2;

  static final int MAX_DEPTH = 100;

  /** Keys, scalars, lists and maps. */
  static final int MAX_NODES = 2_000_000;

  static final int MAX_ALIASED_NODES = 250_000;
  static final int MAX_OBJECTS = 50_000;
  static final int MAX_PROBLEMS = 20_000;

  private long bytes;
  private long estimatedNodes;
  private int nodes;
  private int aliasedNodes;

  /** Nodes are estimated from the punctuation, since parsing up to the limit takes seconds. */
  void addFile(InputFiles.Source source) {
    byte[] text = source.content();
    bytes += text.length;
    for (int i = 0; i < text.length; i++) {
      boolean beforeSpace = i + 1 == text.length || text[i + 1] == ' ' || text[i + 1] == '\n';
      if (",[{".indexOf(text[i]) >= 0 || (beforeSpace && "-:?".indexOf(text[i]) >= 0)) {
        // In JSON, the comma has counted the key.
        estimatedNodes += text[i] == ':' && i > 0 && text[i - 1] != '"' ? 2 : 1;
      }
    }
    if (estimatedNodes > MAX_NODES) {
      throw past(source.name(), MAX_NODES + " keys and values");
    }
  }

  void addNode(String file, int depth) {
    if (depth > MAX_DEPTH) {
      throw new InputException(
          file + " is nested past the limit of " + MAX_DEPTH + " levels. Leave it out.");
    }
    if (++nodes > MAX_NODES) {
      throw past(file, MAX_NODES + " keys and values");
    }
  }

  /** A node that an alias repeats, with the length of its text. */
  void addAliasedNode(String file, int depth, int length) {
    addNode(file, depth);
    bytes += length;
    if (++aliasedNodes > MAX_ALIASED_NODES || bytes > MAX_MEBIBYTES << 20) {
      throw new InputException(
          file
              + " has aliases that expand the input past the limit of "
              + (aliasedNodes > MAX_ALIASED_NODES
                  ? MAX_ALIASED_NODES + " repeated keys and values"
                  : MAX_MEBIBYTES + " MiB")
              + ". Use fewer.");
    }
  }

  /** Runs a parser whose nodes do not count unless it succeeds. */
  <T> Optional<T> attempt(Supplier<Optional<T>> parser) {
    int before = nodes;
    Optional<T> result = parser.get();
    if (result.isEmpty()) {
      nodes = before;
    }
    return result;
  }

  static InputException past(String file, String limit) {
    return new InputException(
        file + " takes the input past the limit of " + limit + ". Give it in parts.");
  }

  static InputException tooLong(String file) {
    return new InputException(
        file + " has a line past the limit of " + MAX_LINE_MEBIBYTES + " MiB. Leave it out.");
  }

  static InputException tooFaulty(ManifestProblem first) {
    return new InputException(
        "The input has problems past the limit of "
            + MAX_PROBLEMS
            + ". The first is at "
            + first.location().orElseThrow()
            + ": "
            + first.problem().message());
  }
}
