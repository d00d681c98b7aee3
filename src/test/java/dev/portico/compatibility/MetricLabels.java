package dev.portico.compatibility;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Brings metrics.txt and scraped samples into one form: name, name{label}, name{label="value"}. */
public final class MetricLabels {
  private static final Path LIST = Path.of("src/test/resources/compatibility/metrics.txt");
  private static final Pattern SAMPLE = Pattern.compile("(?m)^(\\w+)(.*)$");
  private static final Pattern LABEL = Pattern.compile("(\\w+)=\"[^\"]*\"");

  private MetricLabels() {}

  public static List<String> listed() {
    try {
      return Files.readAllLines(LIST).stream()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .flatMap(MetricLabels::expand)
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Each metric's name: alone, with each of its labels, and with each value of that label. */
  public static Set<String> in(String samples) {
    Set<String> lines = new TreeSet<>();
    SAMPLE
        .matcher(samples)
        .results()
        .forEach(
            sample -> {
              String name = sample.group(1);
              lines.add(name);
              LABEL
                  .matcher(sample.group(2))
                  .results()
                  .forEach(
                      label -> {
                        lines.add(name + "{" + label.group(1) + "}");
                        lines.add(name + "{" + label.group() + "}");
                      });
            });
    return lines;
  }

  private static Stream<String> expand(String line) {
    String[] words = line.split(" ", -1);
    Stream.Builder<String> all = Stream.<String>builder().add(words[0]);
    for (int i = 1; i < words.length; i++) {
      String[] label = words[i].split("[=,]", -1);
      all.add(words[0] + "{" + label[0] + "}");
      for (int value = 1; value < label.length; value++) {
        all.add("%s{%s=\"%s\"}".formatted(words[0], label[0], label[value]));
      }
    }
    return all.build();
  }
}
