package dev.portico.soak;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What became of the steady requests. */
record Traffic(Map<Way, Long> answered, List<Miss> misses) {
  List<String> judge(List<Hit> hits) {
    List<String> findings = new ArrayList<>();
    misses.stream()
        .filter(miss -> hits.stream().noneMatch(miss::isExcusedBy))
        .sorted(Comparator.comparing(Miss::start))
        .collect(Collectors.groupingBy(Miss::way, LinkedHashMap::new, Collectors.toList()))
        .forEach((way, unexcused) -> findings.add(describe(way, unexcused)));
    answered.forEach(
        (way, count) -> {
          if (count == 0) {
            findings.add("nothing was answered by " + way);
          }
        });
    // Otherwise the kill missed, or the requests would not show an outage.
    hits.stream()
        .filter(hit -> hit.kind() == Fault.Kind.KILL_HAPROXY && excusedBy(hit) == 0)
        .forEach(hit -> findings.add("no request noticed the kill of HAProxy on " + hit.victim()));
    return findings;
  }

  long excusedBy(Hit hit) {
    return misses.stream().filter(miss -> miss.isExcusedBy(hit)).count();
  }

  long total() {
    return misses.size() + answered.values().stream().mapToLong(Long::longValue).sum();
  }

  private static String describe(Way way, List<Miss> unexcused) {
    return "%d requests by %s failed with no excuse, sent from %s to %s: %s"
        .formatted(
            unexcused.size(),
            way,
            Timeline.seconds(unexcused.get(0).start()),
            Timeline.seconds(unexcused.get(unexcused.size() - 1).start()),
            unexcused.stream().map(Miss::detail).distinct().limit(4).toList());
  }
}
