package dev.portico.balancer.gcp.plan;

import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A plan in the making. */
final class Sheet {
  /** Stands for the load balancer itself, where a table's key is expected. */
  static final ObjectKey EVERYONE = new ObjectKey("", "");

  final CloudSnapshot snapshot;
  final Site site;
  final Map<String, Wanted> wanted = new TreeMap<>();
  final Map<ObjectKey, Set<Problem>> problems = new TreeMap<>();
  final Set<ObjectKey> unserved = new TreeSet<>();

  /** Objects whose failure concerns only some tables. */
  final Set<String> personal = new HashSet<>();

  Sheet(CloudSnapshot snapshot) {
    this.snapshot = snapshot;
    this.site = Site.of(snapshot.loadBalancer());
  }

  /** The first to ask for a name decides its spec. */
  Wanted want(Wanted object) {
    return wanted.computeIfAbsent(object.name(), name -> object);
  }

  void report(ObjectKey table, Problem problem) {
    problems.computeIfAbsent(table, key -> new LinkedHashSet<>()).add(problem);
  }

  boolean isDone(Wanted object) {
    return Ordering.isDone(object, snapshot.found());
  }

  /** Tells the table how far objects that it alone depends on have come. */
  Stage follow(ObjectKey table, Wanted... objects) {
    Stage stage = Stage.DONE;
    for (Wanted object : objects) {
      personal.add(object.name());
      Optional<Problem> failure = snapshot.find(object.name()).flatMap(Found::failure);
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
