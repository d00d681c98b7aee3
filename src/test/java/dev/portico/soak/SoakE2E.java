package dev.portico.soak;

import static org.awaitility.Awaitility.await;

import dev.portico.kube.client.Threads;
import dev.portico.testing.Cluster;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Random changes under faults and steady requests. See docs/soak.md. */
class SoakE2E {
  private static final Path EVIDENCE = Processes.LOGS.resolve("soak");
  private static final Duration SETTLING = Duration.ofMinutes(2);

  private final Options options =
      Options.parse(System::getProperty, () -> new Random().nextInt(1_000_000));
  private final Timeline timeline = new Timeline();
  private final Cluster cluster = Cluster.sandbox();
  private final Stage stage = new Stage(cluster);
  private final Tenant tenant = new Tenant(cluster);
  private final Census census = new Census(cluster, stage);
  private final Saboteur saboteur = new Saboteur(cluster, stage, timeline);
  private final List<Hit> hits = new CopyOnWriteArrayList<>();
  private final AtomicInteger changes = new AtomicInteger();

  @Test
  void changesConvergeAndOtherRoutesKeepServing() throws IOException {
    timeline.say(options.toString());
    try (tenant) {
      try {
        soak();
      } catch (AssertionError | RuntimeException failure) {
        System.out.println("The timeline:\n" + timeline);
        stage.saveLogs(EVIDENCE);
        throw new AssertionError(
            "%s failed; logs are in %s. %s".formatted(options, EVIDENCE, failure.getMessage()),
            failure);
      }
    }
  }

  private void soak() {
    Schedule schedule = new Schedule(options.seed());
    tenant.moveIn();
    play("The opening", schedule.opening());

    Probes probes = new Probes(stage.probes(), timeline);
    try (probes) {
      Duration end = timeline.now().plus(options.duration());
      int round = 0;
      do {
        play("Round " + ++round, schedule.next());
        requireNone(probes.soFar().judge(hits));
      } while (timeline.now().compareTo(end) < 0);
    }
    Traffic traffic = probes.soFar();
    requireNone(traffic.judge(hits));

    play("The closing", schedule.closing());
    timeline.say(
        "Seed %d passed: %d changes, %d faults, %d requests, of which these were excused: %s"
            .formatted(
                options.seed(),
                changes.get(),
                hits.size(),
                traffic.total(),
                hits.stream()
                    .collect(
                        Collectors.groupingBy(
                            Hit::kind, TreeMap::new, Collectors.summingLong(traffic::excusedBy)))));
  }

  private void play(String name, Schedule.Round round) {
    Duration start = timeline.now();
    Executor ownThread = task -> Threads.named("lane").newThread(task).start();
    CompletableFuture.allOf(
            round.steps().stream()
                .collect(Collectors.groupingBy(step -> step.action().lane()))
                .values()
                .stream()
                .map(lane -> CompletableFuture.runAsync(() -> follow(lane, start), ownThread))
                .toArray(CompletableFuture[]::new))
        .join();
    Duration played = timeline.now();
    settle(round.model());
    timeline.say(name + " settled in " + Timeline.seconds(timeline.now().minus(played)));
  }

  private void follow(List<Step> lane, Duration start) {
    for (Step step : lane) {
      timeline.sleepUntil(start.plus(step.due()));
      if (step.action() instanceof Fault fault) {
        hits.add(saboteur.cause(fault));
      } else if (step.action() instanceof Change change) {
        tenant.make(change);
        timeline.note(change.toString());
        changes.incrementAndGet();
      }
    }
  }

  private void settle(Model model) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofSeconds(1))
        .atMost(SETTLING)
        .ignoreExceptionsInstanceOf(KubernetesClientException.class)
        .untilAsserted(
            () -> {
              // First, since a request to an address that is not served yet is slow to fail.
              requireNone(census.inventory().judge(model));
              requireNone(new Answers(model).judge(census::ask));
              requireNone(saboteur.judgeRestarts());
            });
  }

  private void requireNone(List<String> findings) {
    if (!findings.isEmpty()) {
      timeline.note("found " + findings.get(0) + " (1 of " + findings.size() + ")");
      throw new AssertionError("\n" + String.join("\n", findings));
    }
  }
}
