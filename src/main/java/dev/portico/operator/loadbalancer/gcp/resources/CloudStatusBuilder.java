package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.CloudStatus;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ResourceVersions;
import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns what a plan has collected into the LoadBalancer's status. */
final class CloudStatusBuilder {
  private static final int MAX_PROBLEMS = 5;

  private CloudStatusBuilder() {}

  /** Served means that the cloud has all that is not listed as waiting. */
  static LoadBalancerStatus status(
      CloudPlanBuilder builder,
      List<String> addresses,
      boolean served,
      Map<String, String> annotations) {
    CloudSnapshot snapshot = builder.snapshot;
    Stream.concat(snapshot.found().values().stream(), snapshot.shared().stream())
        .filter(each -> !builder.tableSpecific.contains(each.name()))
        .sorted(Comparator.comparing(ObservedObject::name))
        .forEach(
            each ->
                each.failure()
                    .ifPresent(problem -> builder.report(CloudPlanBuilder.LOAD_BALANCER, problem)));
    keepFailuresUntilServed(builder, served);
    List<CloudStatus.TableReport> reports =
        Stream.concat(builder.unserved.stream(), builder.problems.keySet().stream())
            .distinct()
            .filter(key -> !key.equals(CloudPlanBuilder.LOAD_BALANCER))
            .limit(CloudStatus.MAX_TABLES)
            .map(
                key ->
                    new CloudStatus.TableReport(
                        key.toString(), builder.unserved.contains(key), problems(builder, key)))
            .toList();
    LoadBalancerStatus before = snapshot.loadBalancer().statusOrEmpty();
    long revision = snapshot.loadBalancer().servedRevision();
    // Only a table that waits moves the revision, so that a quiet load balancer is not written to.
    if (served && builder.unserved.size() <= CloudStatus.MAX_TABLES) {
      revision =
          snapshot.tables().stream()
              .filter(RouteTable::awaitsDataPlane)
              .mapToLong(ResourceVersions::of)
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
            problems(builder, CloudPlanBuilder.LOAD_BALANCER),
            reports),
        List.of());
  }

  /** A fixed resource is not in use yet, so its table must not turn ready before the switch. */
  private static void keepFailuresUntilServed(CloudPlanBuilder builder, boolean served) {
    for (CloudStatus.TableReport before :
        builder.snapshot.loadBalancer().statusOrEmpty().cloudOrNone().tables()) {
      ObjectKey table = ObjectKey.parse(before.table());
      if ((!served || builder.unserved.contains(table)) && !builder.problems.containsKey(table)) {
        before.problems().stream()
            .filter(problem -> problem.has(Reason.CLOUD_FAILURE))
            .forEach(problem -> builder.report(table, problem));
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

  private static List<Problem> problems(CloudPlanBuilder builder, ObjectKey table) {
    return builder.problems.getOrDefault(table, Set.of()).stream().limit(MAX_PROBLEMS).toList();
  }
}
