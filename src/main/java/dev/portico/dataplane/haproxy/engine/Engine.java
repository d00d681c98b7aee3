package dev.portico.dataplane.haproxy.engine;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HaproxyReport;
import dev.portico.dataplane.haproxy.plan.Changes;
import dev.portico.dataplane.haproxy.plan.ConfigFile;
import dev.portico.dataplane.haproxy.plan.FrontEnd;
import dev.portico.dataplane.haproxy.plan.KeyRing;
import dev.portico.dataplane.haproxy.plan.Layout;
import dev.portico.dataplane.haproxy.plan.Machine;
import dev.portico.dataplane.haproxy.plan.PemBundle;
import dev.portico.dataplane.haproxy.plan.Plan;
import dev.portico.dataplane.haproxy.plan.Sources;
import dev.portico.dataplane.haproxy.plan.Verdict;
import dev.portico.dataplane.haproxy.process.Haproxy;
import dev.portico.dataplane.haproxy.process.Launcher;
import dev.portico.dataplane.haproxy.process.SelfSigned;
import dev.portico.dataplane.haproxy.process.StateDirectory;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jboss.logging.Logger;

/**
 * Takes changes to HAProxy: live where it can, and by a reload where it cannot. One thread drives
 * it, calling {@link #apply} for each batch and {@link #maintain} in between.
 */
public final class Engine implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Engine.class);
  private static final int MAX_BACK_OFF_FACTOR = 32;

  /**
   * Where and how HAProxy runs.
   *
   * @param pace the least time between two reloads, and between two sweeps and saves
   */
  public record Setup(Machine machine, Launcher launcher, Path stateDirectory, Duration pace) {}

  private final Setup setup;
  private final Meters meters;
  private final Traffic traffic;
  private final StateDirectory directory;
  private final Saver saver;
  private final Haproxy haproxy;
  private final KeyRing keyRing;
  private final Plan plan;
  private final DrainLimits drainLimits = new DrainLimits();

  /** What the serving process was started with. */
  private ConfigFile running;

  /** Present while the process does not hold the plan, and so must get no commands. */
  private Optional<ReloadReason> behind = Optional.of(ReloadReason.START);

  private Optional<String> rejection = Optional.empty();
  private boolean hasState;
  private volatile boolean listening;
  private long nextReload = System.nanoTime();
  private long nextSweep = System.nanoTime();
  private int backOffFactor = 1;

  public Engine(Setup setup, Sources sources, MeterRegistry registry) throws IOException {
    this.setup = setup;
    meters = new Meters(registry);
    traffic = new Traffic(registry);
    directory = new StateDirectory(setup.stateDirectory());
    saver = new Saver(directory);
    haproxy = new Haproxy(setup.launcher(), directory.scratch());
    List<PemBundle> lastGood = directory.keyPairs();
    keyRing = new KeyRing(sources, this::tryOut, lastGood);
    plan = new Plan(sources, keyRing, SelfSigned.among(lastGood), setup.machine().minBackends());
    running = new ConfigFile(setup.machine(), FrontEnd.DEFAULT, Layout.EMPTY, false);
  }

  /** Serves the last good files if there are any. Otherwise no port opens until the first batch. */
  public void start() throws IOException {
    Optional<Path> lastGood = directory.lastGood();
    if (lastGood.isPresent()) {
      try {
        haproxy.start(lastGood.get());
        listening = true;
        LOG.info("Serving from the last good files");
        return;
      } catch (IOException e) {
        LOG.warnf("HAProxy does not start from the last good files: %s", e.getMessage());
      }
    }
    listening = false;
    directory.borrow(plan.snapshot(running), haproxy::start);
  }

  /** The first batch must hold the whole state. */
  public void apply(Changes changes) {
    hasState = true;
    Plan.Steps steps = plan.update(changes);
    if (!plan.backends().fit()) {
      fallBehind(ReloadReason.BACKENDS);
    }
    if (behind.isEmpty() && !steps.isEmpty()) {
      try {
        new LiveUpdates(haproxy.api()).apply(steps);
        meters.updatedLive();
        saver.markChanged();
      } catch (IOException e) {
        failed(e);
      }
    }
  }

  /**
   * Reloads if that is needed and due, and tidies up.
   *
   * @throws IOException if HAProxy has died and cannot be started again
   */
  public void maintain() throws IOException {
    Optional<String> death = haproxy.takeDeath();
    if (death.isPresent()) {
      LOG.errorf("HAProxy died: %s", death.get());
      behind = Optional.of(ReloadReason.DIED);
      // The pause after a rejection assumes that something still serves.
      if (rejection.isPresent()) {
        nextReload = System.nanoTime();
      }
    }
    Optional<ReloadReason> reason = hasState ? reloadReason() : Optional.empty();
    if (reason.isEmpty()) {
      rejection = Optional.empty();
    } else if (System.nanoTime() - nextReload >= 0) {
      reload(reason.get());
    }
    if (!hasState && death.isPresent()) {
      start();
    }
    if (System.nanoTime() - nextSweep >= 0) {
      sweep();
      nextSweep = System.nanoTime() + setup.pace().toNanos();
    }
  }

  /** Whether HAProxy serves, be it the last good files. Safe on any thread. */
  public boolean isServing() {
    return listening && haproxy.isRunning();
  }

  /** Whether HAProxy serves the routes of every batch so far. */
  public boolean isCurrent() {
    return behind.isEmpty() && isServing();
  }

  public HaproxyReport report(long revision) {
    return new HaproxyReport(
        revision,
        keyRing.pending(HaproxyReport.MAX_KEY_PAIRS),
        keyRing.refused(HaproxyReport.MAX_KEY_PAIRS),
        rejection.orElse(null));
  }

  /** The DNS names that routes lead to. */
  public Set<String> externalNames() {
    return plan.backends().externalNames();
  }

  /** Stops accepting connections, and waits for open requests. */
  public void drain(Duration timeout) throws InterruptedException {
    saver.awaitIdle();
    save();
    haproxy.drain(timeout);
  }

  @Override
  public void close() {
    haproxy.close();
    saver.close();
  }

  private Optional<ReloadReason> reloadReason() {
    if (behind.isPresent()) {
      return behind;
    }
    if (!plan.frontEnd().equals(running.frontEnd())) {
      return Optional.of(ReloadReason.SETTINGS);
    }
    return plan.backends().wantedLayout().equals(running.layout())
        ? Optional.empty()
        : Optional.of(ReloadReason.BACKENDS);
  }

  private void reload(ReloadReason reason) throws IOException {
    Optional<String> fault = startWith(plan.frontEnd(), reason);
    if (fault.isPresent()) {
      meters.rejected();
      if (!fault.equals(rejection)) {
        LOG.errorf("HAProxy rejected a new configuration: %s", fault.get());
      }
      // Settings that HAProxy rejects must not hold up routes.
      if (behind.isPresent()
          && running.listening()
          && !plan.frontEnd().equals(running.frontEnd())) {
        startWith(running.frontEnd(), reason);
      }
      if (!haproxy.isRunning()) {
        throw new IOException("HAProxy cannot be started again");
      }
    }
    rejection = fault;
    backOffFactor = fault.isPresent() ? Math.min(backOffFactor * 2, MAX_BACK_OFF_FACTOR) : 1;
    nextReload = System.nanoTime() + setup.pace().toNanos() * backOffFactor;
  }

  /** Returns what went wrong, if anything did. */
  private Optional<String> startWith(FrontEnd frontEnd, ReloadReason reason) {
    ConfigFile config =
        new ConfigFile(setup.machine(), frontEnd, plan.backends().wantedLayout(), true);
    saver.awaitIdle();
    try {
      directory.save(
          plan.snapshot(config),
          files -> {
            haproxy.start(files);
            started(config, reason);
          });
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(requireNonNullElse(e.getMessage(), e.toString()));
    }
  }

  private void started(ConfigFile config, ReloadReason reason) {
    LOG.infof("Reloaded HAProxy because %s", reason.explanation());
    running = config;
    behind = Optional.empty();
    listening = true;
    plan.backends().reloaded(config.layout());
    meters.reloaded(reason);
    // Tries the key pairs on which the old process gave no verdict.
    apply(Changes.NONE);
  }

  private void sweep() {
    haproxy.reap();
    try {
      if (behind.isEmpty()) {
        haproxy.api().run(drainLimits.overdue(plan.backends().drainLimits(), System.nanoTime()));
        // In this order, a server is deleted no sooner than a sweep after its route went.
        new LiveUpdates(haproxy.api()).collect(plan.backends());
        haproxy.api().run(plan.sweep());
      }
      // Also keeps the connection from timing out.
      traffic.read(haproxy.api());
    } catch (IOException e) {
      failed(e);
    }
    save();
  }

  private void save() {
    if (behind.isEmpty()) {
      saver.saveSoon(() -> plan.snapshot(running));
    }
  }

  private Verdict tryOut(PemBundle pair) {
    try {
      Verdict verdict = new LiveUpdates(haproxy.api()).tryOut(pair);
      if (verdict instanceof Verdict.Refused refused) {
        LOG.warnf("HAProxy refused the key pair in Secret %s: %s", pair.owner(), refused.reason());
      }
      return verdict;
    } catch (IOException e) {
      failed(e);
      return new Verdict.Unknown();
    }
  }

  private void failed(IOException cause) {
    if (behind.isEmpty() && haproxy.isRunning()) {
      LOG.warnf("A live update failed: %s", cause.getMessage());
    }
    fallBehind(ReloadReason.FAILED_UPDATE);
  }

  private void fallBehind(ReloadReason reason) {
    behind = behind.or(() -> Optional.of(reason));
  }
}
