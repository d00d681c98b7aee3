package dev.portico.balancer.gcp.plan;

import dev.portico.api.CloudStatus;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.Revisions;
import dev.portico.api.RouteTable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns what a plan has noted into the LoadBalancer's status. */
final class Reporting {
  private static final int MAX_PROBLEMS = 5;

  private Reporting() {}

  /** Served means that the cloud has all that is not listed as waiting. */
  static LoadBalancerStatus status(
      Sheet sheet, List<String> addresses, boolean served, Map<String, String> annotations) {
    CloudSnapshot snapshot = sheet.snapshot;
    Stream.concat(snapshot.found().values().stream(), snapshot.shared().stream())
        .filter(each -> !sheet.personal.contains(each.name()))
        .sorted(Comparator.comparing(Found::name))
        .forEach(
            each -> each.failure().ifPresent(problem -> sheet.report(Sheet.EVERYONE, problem)));
    keepFailuresUntilServed(sheet, served);
    List<CloudStatus.TableReport> reports =
        Stream.concat(sheet.unserved.stream(), sheet.problems.keySet().stream())
            .distinct()
            .filter(key -> !key.equals(Sheet.EVERYONE))
            .limit(CloudStatus.MAX_TABLES)
            .map(
                key ->
                    new CloudStatus.TableReport(
                        key.toString(), sheet.unserved.contains(key), problems(sheet, key)))
            .toList();
    LoadBalancerStatus before = snapshot.loadBalancer().statusOrEmpty();
    long revision = before.servedRevision();
    // Only a table that waits moves the revision, so that a quiet load balancer is not written to.
    if (served && sheet.unserved.size() <= CloudStatus.MAX_TABLES) {
      revision =
          snapshot.tables().stream()
              .filter(RouteTable::awaitsDataPlane)
              .mapToLong(Revisions::of)
              .reduce(revision, Math::max);
    }
    return new LoadBalancerStatus(
        addresses,
        port(snapshot, 80),
        port(snapshot, 443),
        revision,
        List.of(),
        Map.of(),
        new CloudStatus(
            served ? annotations : before.cloudOrNone().annotations(),
            problems(sheet, Sheet.EVERYONE),
            reports),
        List.of());
  }

  /** A mended resource is not in use yet, so its table must not turn ready before the switch. */
  private static void keepFailuresUntilServed(Sheet sheet, boolean served) {
    for (CloudStatus.TableReport before :
        sheet.snapshot.loadBalancer().statusOrEmpty().cloudOrNone().tables()) {
      ObjectKey table = ObjectKey.parse(before.table());
      if ((!served || sheet.unserved.contains(table)) && !sheet.problems.containsKey(table)) {
        before.problems().stream()
            .filter(problem -> problem.has(Reason.CLOUD_FAILURE))
            .forEach(problem -> sheet.report(table, problem));
      }
    }
  }

  private static @Nullable Integer port(CloudSnapshot snapshot, int port) {
    return snapshot
            .all(CloudKind.FORWARDING_RULE)
            .anyMatch(
                rule ->
                    rule.isCreated()
                        && rule.spec().path("portRange").asText().equals(port + "-" + port))
        ? port
        : null;
  }

  private static List<Problem> problems(Sheet sheet, ObjectKey table) {
    return sheet.problems.getOrDefault(table, Set.of()).stream().limit(MAX_PROBLEMS).toList();
  }
}
