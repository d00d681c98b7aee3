package dev.portico.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;

/** Answers kubectl's request for completions: one on each line, and then a directive. */
final class CompletionCandidates {
  static final String COMMAND = "__complete";

  private static final String ALSO_FILES = ":0";
  private static final String NO_FILES = ":4";

  private CompletionCandidates() {}

  /** The last word is the one being typed, and may be empty. */
  static List<String> of(CommandLine root, List<String> typed) {
    String[] arguments = typed.isEmpty() ? new String[] {""} : typed.toArray(String[]::new);
    int last = arguments.length - 1;
    if (last > 0 && Set.of("-f", "--filename", "--kubeconfig").contains(arguments[last - 1])) {
      return List.of(ALSO_FILES);
    }
    List<CharSequence> endings = new ArrayList<>();
    AutoComplete.complete(
        root.getCommandSpec(), arguments, last, arguments[last].length(), 0, endings);
    return Stream.concat(
            endings.stream().map(ending -> arguments[last] + ending).sorted(), Stream.of(NO_FILES))
        .toList();
  }
}
