package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Collects the desired objects, problems and deadlines of a {@link CloudPlan}. */
final class CloudPlanBuilder {
  /** Stands for the load balancer itself, where a table's key is expected. */
  static final ObjectKey LOAD_BALANCER = new ObjectKey("", "");

  final CloudSnapshot snapshot;
  final CloudScope scope;
  final Map<String, DesiredObject> wanted = new TreeMap<>();
  final Map<ObjectKey, Set<Problem>> problems = new TreeMap<>();
  final Set<ObjectKey> unserved = new TreeSet<>();

  /** Objects whose failure concerns only some tables. */
  final Set<String> tableSpecific = new HashSet<>();

  /** Objects that go at once, since their address is pinned to other namespaces. */
  final Set<String> revoked = new TreeSet<>();

  /** When the plan changes by the clock alone. */
  final SortedSet<Instant> deadlines = new TreeSet<>();

  CloudPlanBuilder(CloudSnapshot snapshot) {
    this.snapshot = snapshot;
    this.scope = CloudScope.of(snapshot.loadBalancer());
  }

  /** The existing URL map of the routes. */
  Optional<ObservedObject> urlMap() {
    return snapshot.find(UrlMaps.name(scope));
  }

  Set<String> urlMapReferences() {
    return urlMap().map(map -> JsonSpecs.references(map.spec())).orElse(Set.of());
  }

  /** The words of one of the existing URL map's {@link StateAnnotations}. */
  Stream<String> recordedOnUrlMap(String key) {
    return urlMap().stream().flatMap(map -> StateAnnotations.words(map.annotation(key)).stream());
  }

  /** Adds an object to the plan. If its name is there already, the first spec stays. */
  DesiredObject want(DesiredObject object) {
    return wanted.computeIfAbsent(object.name(), name -> object);
  }

  void report(ObjectKey table, Problem problem) {
    problems.computeIfAbsent(table, key -> new LinkedHashSet<>()).add(problem);
  }

  /** If it has not, the load balancer is reconciled again at that time. */
  boolean hasPassed(Instant deadline) {
    if (snapshot.now().isBefore(deadline)) {
      deadlines.add(deadline);
      return false;
    }
    return true;
  }

  boolean isDone(DesiredObject object) {
    return CloudWriteOrder.isDone(object, snapshot.found());
  }

  /** Reports the progress of objects to the table that needs them, not to the load balancer. */
  Stage track(ObjectKey table, DesiredObject... objects) {
    Stage stage = Stage.DONE;
    for (DesiredObject object : objects) {
      tableSpecific.add(object.name());
      Optional<Problem> failure = snapshot.find(object.name()).flatMap(ObservedObject::failure);
      if (failure.isPresent()) {
        report(table, failure.get());
        stage = Stage.FAILED;
      } else if (stage == Stage.DONE && !isDone(object)) {
        stage = Stage.PENDING;
      }
    }
    if (stage == Stage.PENDING) {
      unserved.add(table);
    }
    return stage;
  }

  enum Stage {
    DONE,
    PENDING,
    FAILED
  }
}
