package dev.portico.soak;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The results of the steady requests. */
record SoakTraffic(Map<EntryPoint, Long> answered, List<FailedProbe> failures) {
  List<String> check(List<FaultRecord> faults) {
    List<String> findings = new ArrayList<>();
    failures.stream()
        .filter(failure -> faults.stream().noneMatch(failure::isAllowedBy))
        .sorted(Comparator.comparing(FailedProbe::start))
        .collect(
            Collectors.groupingBy(FailedProbe::entryPoint, LinkedHashMap::new, Collectors.toList()))
        .forEach((entryPoint, unexpected) -> findings.add(describe(entryPoint, unexpected)));
    if (answered.isEmpty()) {
      findings.add("no entry point was probed");
    }
    answered.forEach(
        (entryPoint, count) -> {
          if (count == 0) {
            findings.add("nothing was answered by " + entryPoint);
          }
        });
    // A kill that fails no request shows that the kill or the probes do not work.
    faults.stream()
        .filter(
            fault ->
                fault.kind() == InjectedFault.Kind.KILL_HAPROXY && failuresAllowedBy(fault) == 0)
        .forEach(
            fault -> findings.add("no request noticed the kill of HAProxy on " + fault.target()));
    return findings;
  }

  long failuresAllowedBy(FaultRecord fault) {
    return failures.stream().filter(failure -> failure.isAllowedBy(fault)).count();
  }

  long total() {
    return failures.size() + answered.values().stream().mapToLong(Long::longValue).sum();
  }

  private static String describe(EntryPoint entryPoint, List<FailedProbe> unexpected) {
    return "%d requests to %s failed unexpectedly, sent from %s to %s: %s"
        .formatted(
            unexpected.size(),
            entryPoint,
            Timeline.seconds(unexpected.get(0).start()),
            Timeline.seconds(unexpected.get(unexpected.size() - 1).start()),
            unexpected.stream().map(FailedProbe::detail).distinct().limit(4).toList());
  }
}
