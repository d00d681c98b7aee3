package dev.portico.operator.ingress.gke;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The names that GKE gives to network endpoint groups, which say whose pods are in them. */
public final class NegNames {
  private static final Pattern GENERATED = Pattern.compile("k8s1-([a-z0-9]{1,8})-.*");
  private static final int READABLE_LENGTH = 38;

  private NegNames() {}

  public static String generated(String clusterId, ObjectKey service, int port) {
    List<String> parts = List.of(service.namespace(), service.name(), Integer.toString(port));
    return String.join(
        "-",
        "k8s1",
        clusterId,
        String.join("-", shortened(parts)),
        StoredNames.digest(clusterId + ";" + String.join(";", parts), 8));
  }

  /** The names that a self link may belong to. GKE adds a suffix to a group in another subnet. */
  static Stream<String> of(String link) {
    String name = link.substring(link.lastIndexOf('/') + 1);
    return Stream.of(name, name.replaceFirst("-[0-9a-f]{6}$", "")).distinct();
  }

  static boolean isGeneratedFor(String name, ObjectKey service, int port) {
    Matcher form = GENERATED.matcher(name);
    return form.matches() && name.equals(generated(form.group(1), service, port));
  }

  /**
   * Truncates as GKE does. Each part loses its share of the excess, rounded up, and the first parts
   * get the spare characters back.
   */
  private static List<String> shortened(List<String> parts) {
    int total = parts.stream().mapToInt(String::length).sum();
    if (total <= READABLE_LENGTH) {
      return parts;
    }
    List<Integer> lengths =
        parts.stream()
            .map(String::length)
            .map(n -> n - 1 - n * (total - READABLE_LENGTH) / total)
            .toList();
    int spare = READABLE_LENGTH - lengths.stream().mapToInt(n -> n).sum();
    return IntStream.range(0, parts.size())
        .mapToObj(i -> parts.get(i).substring(0, lengths.get(i) + (i < spare ? 1 : 0)))
        .toList();
  }
}
