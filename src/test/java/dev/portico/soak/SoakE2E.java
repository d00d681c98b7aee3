package dev.portico.soak;

import static org.awaitility.Awaitility.await;

import dev.portico.kube.client.DaemonThreads;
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
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Random changes under faults and steady requests. See docs/soak.md. */
class SoakE2E {
  private static final Path LOGS = Processes.LOGS.resolve("soak");
  private static final Duration SETTLE_TIMEOUT = Duration.ofMinutes(2);

  private final SoakOptions options =
      SoakOptions.parse(System::getProperty, () -> new Random().nextInt(1_000_000));
  private final Timeline timeline = new Timeline();
  private final Cluster cluster = Cluster.sandbox();
  private final SoakCluster sandbox = new SoakCluster(cluster);
  private final SoakTenant tenant = new SoakTenant(cluster);
  private final SoakObserver observer = new SoakObserver(cluster, sandbox);
  private final FaultInjector injector = new FaultInjector(cluster, sandbox, timeline);
  private final List<FaultRecord> faults = new CopyOnWriteArrayList<>();
  private final AtomicInteger changes = new AtomicInteger();

  @Test
  void changesConvergeAndOtherRoutesKeepServing() throws IOException {
    timeline.print(options.toString());
    try (tenant) {
      try {
        soak();
      } catch (AssertionError | RuntimeException failure) {
        System.out.println("The timeline:\n" + timeline);
        sandbox.saveLogs(LOGS);
        throw new AssertionError(
            "%s failed; logs are in %s. %s".formatted(options, LOGS, failure.getMessage()),
            failure);
      }
    }
  }

  private void soak() {
    Schedule schedule = new Schedule(options.seed());
    tenant.createFixtures();
    runRound("The set-up", schedule.setUp());

    SoakProbes probes = new SoakProbes(sandbox.probes(), timeline);
    try (probes) {
      Duration end = timeline.now().plus(options.duration());
      int round = 0;
      do {
        runRound("Round " + ++round, schedule.next());
        requireNone(probes.results().check(faults));
      } while (timeline.now().compareTo(end) < 0);
    }
    SoakTraffic traffic = probes.results();
    requireNone(traffic.check(faults));

    runRound("The tear-down", schedule.tearDown());
    timeline.print(
        "Seed %d passed: %d changes, %d faults, %d requests, of which these failed as their fault allows: %s"
            .formatted(
                options.seed(),
                changes.get(),
                faults.size(),
                traffic.total(),
                faults.stream()
                    .collect(
                        Collectors.groupingBy(
                            FaultRecord::kind,
                            TreeMap::new,
                            Collectors.summingLong(traffic::failuresAllowedBy)))));
  }

  private void runRound(String name, Schedule.Round round) {
    Duration start = timeline.now();
    Executor ownThread = task -> DaemonThreads.named("steps").newThread(task).start();
    CompletableFuture.allOf(
            round.steps().stream()
                .collect(Collectors.groupingBy(step -> step.action().queue()))
                .values()
                .stream()
                .map(queue -> CompletableFuture.runAsync(() -> runSteps(queue, start), ownThread))
                .toArray(CompletableFuture[]::new))
        .join();
    timeline.print(name + " " + settle(round.model()));
  }

  private void runSteps(List<SoakStep> queue, Duration start) {
    for (SoakStep step : queue) {
      timeline.sleepUntil(start.plus(step.due()));
      if (step.action() instanceof InjectedFault fault) {
        faults.add(injector.inject(fault));
      } else if (step.action() instanceof RandomChange change) {
        tenant.apply(change);
        timeline.record(change.toString());
        changes.incrementAndGet();
      }
    }
  }

  private String settle(ExpectedState model) {
    SettleReport report = new SettleReport(timeline.now());
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(1))
        .atMost(SETTLE_TIMEOUT)
        .untilAsserted(
            () -> {
              // Causes come before their effects, so the first check that fails names the cause.
              check(report, "the leader", sandbox::checkLeader);
              check(report, "kubelets", sandbox::checkKubelets);
              check(report, "objects and rules", () -> observer.inventory().check(model));
              // A request to an address that is not served yet is slow to fail, so these are late.
              check(report, "answers", () -> new ExpectedAnswers(model).check(observer::answers));
              check(report, "restart counts", injector::checkRestarts);
            });
    return report.describe(timeline.now());
  }

  private void check(SettleReport report, String name, Supplier<List<String>> check) {
    List<String> findings;
    try {
      findings = check.get();
    } catch (KubernetesClientException e) {
      findings = List.of("the API server failed: " + e.getMessage());
    }
    if (!findings.isEmpty()) {
      report.failed(name, findings.get(0), timeline.now());
    }
    requireNone(findings);
  }

  private void requireNone(List<String> findings) {
    if (!findings.isEmpty()) {
      timeline.record("found " + findings.get(0) + " (1 of " + findings.size() + ")");
      throw new AssertionError("\n" + String.join("\n", findings));
    }
  }
}
