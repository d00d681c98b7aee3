package dev.portico.proxy.engine;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HaproxyReport;
import dev.portico.proxy.config.BackendLayout;
import dev.portico.proxy.config.CaBundles;
import dev.portico.proxy.config.ChangeBatch;
import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.ConfigSources;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.FrontendSettings;
import dev.portico.proxy.config.KeyPairStore;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PemCheck;
import dev.portico.proxy.config.PodCapacity;
import dev.portico.proxy.process.FallbackCertificate;
import dev.portico.proxy.process.HaproxyLauncher;
import dev.portico.proxy.process.HaproxyProcesses;
import dev.portico.proxy.process.StateDirectory;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jboss.logging.Logger;

/**
 * Takes changes to HAProxy: live where it can, and by a reload where it cannot. One thread drives
 * it, calling {@link #apply} for each batch and {@link #maintain} in between.
 */
public final class HaproxyEngine implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(HaproxyEngine.class);
  private static final int MAX_BACK_OFF_FACTOR = 32;

  /**
   * Where and how HAProxy runs.
   *
   * @param interval the least time between two reloads, and between two sweeps and saves
   */
  public record Setup(
      PodCapacity capacity, HaproxyLauncher launcher, Path stateDirectory, Duration interval) {}

  private final Setup setup;
  private final ProxyMeters meters;
  private final TrafficMeters traffic;
  private final StateDirectory directory;
  private final StateSaver saver;
  private final HaproxyProcesses haproxy;
  private final KeyPairStore keyPairs;
  private final DesiredConfig desired;
  private final DrainTimeouts drainTimeouts = new DrainTimeouts();

  /** What the serving process was started with. */
  private ConfigFile running;

  /**
   * Present while the process does not have the desired configuration, and so must get no commands.
   */
  private Optional<ReloadReason> reloadNeeded = Optional.of(ReloadReason.START);

  private Optional<String> rejection = Optional.empty();
  private boolean hasState;
  private int checkedServers;
  private volatile boolean listening;
  private long nextReload = System.nanoTime();
  private long nextSweep = System.nanoTime();
  private int backOffFactor = 1;

  public HaproxyEngine(Setup setup, ConfigSources sources, MeterRegistry registry)
      throws IOException {
    this.setup = setup;
    meters = new ProxyMeters(registry);
    traffic = new TrafficMeters(registry);
    directory = new StateDirectory(setup.stateDirectory());
    saver = new StateSaver(directory);
    haproxy = new HaproxyProcesses(setup.launcher(), directory.scratch());
    List<PemBundle> lastGood = directory.keyPairs();
    keyPairs = new KeyPairStore(sources, this::checkKeyPair, lastGood);
    desired =
        new DesiredConfig(
            sources,
            keyPairs,
            new CaBundles(this::loadAuthorities),
            FallbackCertificate.among(lastGood),
            setup.capacity().minBackends());
    running =
        new ConfigFile(setup.capacity(), FrontendSettings.DEFAULT, BackendLayout.EMPTY, false);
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
    directory.withTemporaryFiles(desired.snapshot(running), haproxy::start);
  }

  /** The first batch must hold the whole state. */
  public void apply(ChangeBatch changes) {
    hasState = true;
    DesiredConfig.Steps steps = desired.update(changes);
    if (!desired.backends().fitRunningProcess()) {
      requireReload(ReloadReason.BACKENDS);
    }
    if (reloadNeeded.isEmpty() && !steps.isEmpty()) {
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
    Optional<String> exit = haproxy.takeExit();
    if (exit.isPresent()) {
      LOG.errorf("HAProxy died: %s", exit.get());
      reloadNeeded = Optional.of(ReloadReason.DIED);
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
    if (!hasState && exit.isPresent()) {
      start();
    }
    if (System.nanoTime() - nextSweep >= 0) {
      sweep();
      nextSweep = System.nanoTime() + setup.interval().toNanos();
    }
  }

  /** Whether HAProxy serves, be it the last good files. Safe on any thread. */
  public boolean isServing() {
    return listening && haproxy.isRunning();
  }

  /** Whether HAProxy serves the routes of every batch so far. */
  public boolean isCurrent() {
    return reloadNeeded.isEmpty() && isServing();
  }

  public HaproxyReport report(long revision) {
    return new HaproxyReport(
        revision,
        keyPairs.pending(HaproxyReport.MAX_KEY_PAIRS),
        keyPairs.refused(HaproxyReport.MAX_KEY_PAIRS),
        rejection.orElse(null));
  }

  /** The DNS names that routes lead to. */
  public Set<String> externalNames() {
    return desired.backends().externalNames();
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
    if (reloadNeeded.isPresent()) {
      return reloadNeeded;
    }
    if (!desired.frontend().equals(running.frontend())) {
      return Optional.of(ReloadReason.SETTINGS);
    }
    return desired.backends().wantedLayout().equals(running.layout()) && !checksNeedMoreFiles()
        ? Optional.empty()
        : Optional.of(ReloadReason.BACKENDS);
  }

  private boolean checksNeedMoreFiles() {
    int room = running.capacity().files().checks();
    return checkedServers > room
        && setup.capacity().withChecks(checkedServers).files().checks() > room;
  }

  private void reload(ReloadReason reason) throws IOException {
    Optional<String> fault = startWith(desired.frontend(), reason);
    if (fault.isPresent()) {
      meters.rejected();
      if (!fault.equals(rejection)) {
        LOG.errorf("HAProxy rejected a new configuration: %s", fault.get());
      }
      // Settings that HAProxy rejects must not hold up routes.
      if (reloadNeeded.isPresent()
          && running.listening()
          && !desired.frontend().equals(running.frontend())) {
        startWith(running.frontend(), reason);
      }
      if (!haproxy.isRunning()) {
        throw new IOException("HAProxy cannot be started again");
      }
    }
    rejection = fault;
    backOffFactor = fault.isPresent() ? Math.min(backOffFactor * 2, MAX_BACK_OFF_FACTOR) : 1;
    nextReload = System.nanoTime() + setup.interval().toNanos() * backOffFactor;
  }

  /** Returns what went wrong, if anything did. */
  private Optional<String> startWith(FrontendSettings frontend, ReloadReason reason) {
    checkedServers = desired.backends().checkedServers();
    ConfigFile config =
        new ConfigFile(
            setup.capacity().withChecks(checkedServers),
            frontend,
            desired.backends().wantedLayout(),
            true);
    saver.awaitIdle();
    try {
      directory.save(
          desired.snapshot(config),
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
    reloadNeeded = Optional.empty();
    listening = true;
    desired.backends().reloaded(config.layout());
    meters.reloaded(reason);
    // Tries the key pairs on which the old process could not check.
    apply(ChangeBatch.NONE);
  }

  private void sweep() {
    haproxy.reap();
    checkedServers = desired.backends().checkedServers();
    try {
      if (reloadNeeded.isEmpty()) {
        haproxy
            .api()
            .run(drainTimeouts.overdue(desired.backends().drainLimits(), System.nanoTime()));
        // In this order, a server is deleted no sooner than a sweep after its route went.
        new LiveUpdates(haproxy.api()).removeDrained(desired.backends());
        haproxy.api().run(desired.sweep());
      }
      // Also keeps the connection from timing out.
      traffic.read(
          haproxy.api(), () -> reloadNeeded.isEmpty() ? desired.backends().inUse() : Map.of());
    } catch (IOException e) {
      failed(e);
    }
    save();
  }

  private void save() {
    if (reloadNeeded.isEmpty()) {
      saver.saveSoon(() -> desired.snapshot(running));
    }
  }

  private PemCheck checkKeyPair(PemBundle pair) {
    try {
      PemCheck result = new LiveUpdates(haproxy.api()).checkKeyPair(pair);
      if (result instanceof PemCheck.Refused refused) {
        LOG.warnf("HAProxy refused the key pair in Secret %s: %s", pair.owner(), refused.reason());
      }
      return result;
    } catch (IOException e) {
      failed(e);
      return new PemCheck.Unknown();
    }
  }

  private PemCheck loadAuthorities(String file, String pem) {
    try {
      PemCheck result = new LiveUpdates(haproxy.api()).loadAuthorities(file, pem);
      if (result instanceof PemCheck.Refused refused) {
        LOG.warnf("HAProxy refused a CA bundle, so its backends get 503: %s", refused.reason());
      }
      return result;
    } catch (IOException e) {
      failed(e);
      return new PemCheck.Unknown();
    }
  }

  private void failed(IOException cause) {
    if (reloadNeeded.isEmpty() && haproxy.isRunning()) {
      LOG.warnf("A live update failed: %s", cause.getMessage());
    }
    requireReload(ReloadReason.FAILED_UPDATE);
  }

  private void requireReload(ReloadReason reason) {
    reloadNeeded = reloadNeeded.or(() -> Optional.of(reason));
  }
}
