package dev.portico.proxy.engine;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HaproxyReport;
import dev.portico.proxy.config.BackendLayout;
import dev.portico.proxy.config.ChangeBatch;
import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.ConfigSources;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.FrontendSettings;
import dev.portico.proxy.config.KeyPairStore;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PemCheck;
import dev.portico.proxy.config.PodCapacity;
import dev.portico.proxy.config.TlsFiles;
import dev.portico.proxy.config.UpdateFilter;
import dev.portico.proxy.credentials.CredentialVerifier;
import dev.portico.proxy.process.FallbackCertificate;
import dev.portico.proxy.process.HaproxyLauncher;
import dev.portico.proxy.process.HaproxyProcesses;
import dev.portico.proxy.process.HaproxyWorker;
import dev.portico.proxy.process.OldWorkers;
import dev.portico.proxy.process.RuntimeApi;
import dev.portico.proxy.process.StateDirectory;
import dev.portico.proxy.process.UnsentData;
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
 * it, calling {@link #apply} for each batch and {@link #maintain} in between. Neither waits for a
 * reload: the serving process takes changes until its successor has caught up with them.
 */
public final class HaproxyEngine implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(HaproxyEngine.class);

  /**
   * Where and how HAProxy runs.
   *
   * @param interval the least time between two reloads, and between two sweeps and saves
   */
  public record Setup(
      PodCapacity capacity, HaproxyLauncher launcher, Path stateDirectory, Duration interval) {}

  private final Setup setup;
  private final ProxyMeters meters;
  private final StateDirectory directory;
  private final StateSaver saver;
  private final CredentialVerifier verifier;
  private final HaproxyProcesses haproxy;
  private final KeyPairStore keyPairs;
  private final TlsFiles authorities;
  private final DesiredConfig desired;
  private final ReloadSchedule schedule;
  private final EngineUpkeep upkeep;

  /** What the serving process was started with. */
  private ConfigFile running;

  private UpdateFilter filter = UpdateFilter.passingNothing();

  /** Present while what the process holds is not known. */
  private Optional<ReloadReason> reloadNeeded = Optional.of(ReloadReason.START);

  private Optional<Reload> reload = Optional.empty();
  private boolean hasState;
  private boolean stopping;
  private volatile boolean listening;
  private long appliedRevision;
  private long servedRevision;
  private int checkedServers;
  private long nextSweep = System.nanoTime();

  public HaproxyEngine(Setup setup, ConfigSources sources, MeterRegistry registry)
      throws IOException {
    this.setup = setup;
    meters = new ProxyMeters(registry);
    directory = new StateDirectory(setup.stateDirectory());
    saver = new StateSaver(directory);
    verifier = new CredentialVerifier(directory.scratch(), sources::passwords);
    OldWorkers old = new OldWorkers(setup.capacity().memoryBytes(), registry);
    haproxy = new HaproxyProcesses(setup.launcher(), directory.scratch(), old);
    List<PemBundle> lastGood = directory.keyPairs();
    keyPairs = new KeyPairStore(sources, pair -> check(live -> live.checkKeyPair(pair)), lastGood);
    authorities = new TlsFiles((file, pem) -> check(live -> live.loadTlsFiles(file, pem)));
    desired =
        new DesiredConfig(
            sources,
            keyPairs,
            authorities,
            FallbackCertificate.among(lastGood),
            setup.capacity().minBackends());
    schedule = new ReloadSchedule(setup.interval());
    upkeep = new EngineUpkeep(desired, registry);
    running =
        new ConfigFile(setup.capacity(), FrontendSettings.DEFAULT, BackendLayout.EMPTY, false);
  }

  /** Serves the last good files if there are any. Otherwise no port opens until the first batch. */
  public void start() throws IOException {
    Optional<Path> lastGood = directory.lastGood();
    if (lastGood.isPresent()) {
      try {
        haproxy.promote(haproxy.launch(lastGood.get()));
        listening = true;
        LOG.info("Serving from the last good files");
        return;
      } catch (IOException e) {
        LOG.warnf("HAProxy does not start from the last good files: %s", e.getMessage());
      }
    }
    listening = false;
    directory.withTemporaryFiles(
        desired.snapshot(running), files -> haproxy.promote(haproxy.launch(files)));
  }

  /** The first batch must hold the whole state. */
  public void apply(ChangeBatch changes, long revision) {
    hasState = true;
    DesiredConfig.Steps steps = desired.update(changes);
    appliedRevision = revision;
    if (!steps.isEmpty()) {
      reload.ifPresent(starting -> starting.add(steps));
      saver.markChanged();
      DesiredConfig.Steps live = filter.filter(steps);
      if (!live.isEmpty() && haproxy.isRunning() && run(api -> new LiveUpdates(api).apply(live))) {
        meters.updatedLive();
      }
    }
    if (isCurrent()) {
      servedRevision = revision;
    }
  }

  /** After a restore of etcd, what was served says nothing of later revisions. */
  public void forgetRevisions() {
    servedRevision = 0;
    reload.ifPresent(Reload::forgetRevision);
  }

  /**
   * Moves reloads along, and tidies up.
   *
   * @throws IOException if HAProxy has died and cannot be started again
   */
  public void maintain(boolean mayReload) throws IOException {
    Optional<String> exit = haproxy.takeExit();
    if (exit.isPresent()) {
      LOG.errorf("HAProxy died: %s", exit.get());
      reloadNeeded = Optional.of(ReloadReason.DIED);
      schedule.endBackOff();
      if (!hasState && !stopping) {
        start();
      }
    }
    if (reload.isPresent()) {
      advance(reload.get());
    } else if (hasState && mayReload) {
      reloadReason().ifPresentOrElse(this::beginIfDue, schedule::nothingWanted);
    }
    if (keyPairs.hasUnchecked()) {
      apply(ChangeBatch.NONE, appliedRevision);
    }
    sweep();
  }

  /** Whether {@link #maintain} has work that should not wait for its usual turn. */
  public boolean isBusy() {
    return reload.isPresent() || keyPairs.hasUnchecked();
  }

  /** Whether HAProxy serves, be it the last good files. Safe on any thread. */
  public boolean isServing() {
    return listening && haproxy.isRunning();
  }

  /** Whether HAProxy serves the routes of every batch so far. */
  public boolean isCurrent() {
    return hasEveryRoute() && !keyPairs.hasUnchecked() && haproxy.isRunning();
  }

  /** That of the last batch up to which all are served. */
  public long servedRevision() {
    return servedRevision;
  }

  public HaproxyReport report(long revision) {
    return new HaproxyReport(
        revision,
        keyPairs.pending(HaproxyReport.MAX_KEY_PAIRS),
        keyPairs.refused(HaproxyReport.MAX_KEY_PAIRS),
        schedule.rejection().orElse(null));
  }

  /** The DNS names that routes lead to. */
  public Set<String> externalNames() {
    return desired.backends().externalNames();
  }

  /**
   * Begins to stop accepting connections. A last process without ports takes the requests that
   * still come on open ones, so that they too follow every change.
   */
  public void beginStop() {
    stopping = true;
    schedule.endBackOff();
    if (!hasState) {
      stopAccepting();
    } else if (reload.isEmpty() && hasEveryRoute()) {
      saver.save(desired.snapshot(running));
    }
  }

  /** Whether every client has had its answers, after {@link #beginStop}. */
  public boolean hasStopped() throws IOException {
    return stopping
        && !listening
        && !haproxy.hasOldProcesses()
        && !UnsentData.existsOn(running.ports());
  }

  @Override
  public void close() {
    reload.ifPresent(Reload::abandon);
    haproxy.close();
    saver.close();
    verifier.close();
  }

  private boolean hasEveryRoute() {
    return reloadNeeded.isEmpty() && filter.hasPassedAll();
  }

  private Optional<ReloadReason> reloadReason() {
    if (stopping && listening) {
      return Optional.of(ReloadReason.STOP);
    }
    if (reloadNeeded.isPresent()) {
      return reloadNeeded;
    }
    if (!desired.frontend().equals(running.frontend())) {
      return Optional.of(ReloadReason.SETTINGS);
    }
    BackendLayout wanted = desired.backends().wantedLayout();
    if (!wanted.sizes().equals(running.layout().sizes()) || !filter.hasPassedAll()) {
      return Optional.of(ReloadReason.BACKENDS);
    }
    return running.layout().checked().containsAll(wanted.checked()) && !checksNeedMoreFiles()
        ? Optional.empty()
        : Optional.of(ReloadReason.CHECKS);
  }

  private boolean checksNeedMoreFiles() {
    int room = running.capacity().files().checks();
    return checkedServers > room
        && setup.capacity().withChecks(checkedServers).files().checks() > room;
  }

  private void beginIfDue(ReloadReason reason) {
    if (schedule.isDue()
        && (stopping
            ? haproxy.makeRoomForLast()
            : haproxy.makeRoom(reason.grace(setup.interval())))) {
      begin(reason, false);
    }
  }

  private void begin(ReloadReason reason, boolean withLastSettings) {
    checkedServers = desired.backends().checkedServers();
    ConfigFile config =
        new ConfigFile(
            setup.capacity().withChecks(checkedServers),
            withLastSettings ? running.frontend() : desired.frontend(),
            desired.backends().wantedLayout(),
            !stopping);
    desired.markUnused();
    reload =
        Optional.of(
            new Reload(
                reason,
                config,
                keyPairs.hasUnchecked() ? servedRevision : appliedRevision,
                withLastSettings,
                saver.launch(desired.snapshot(config), haproxy)));
  }

  private void advance(Reload starting) throws IOException {
    try {
      Optional<HaproxyWorker> successor = starting.catchUp(authorities.files());
      if (successor.isPresent()) {
        haproxy.promote(successor.get());
        reloaded(starting);
      }
    } catch (IOException e) {
      // It must not serve without a protection that its predecessor has.
      starting.abandon();
      reload = Optional.empty();
      rejected(starting, requireNonNullElse(e.getMessage(), e.toString()));
    }
  }

  private void reloaded(Reload ended) {
    LOG.infof("Reloaded HAProxy because %s", ended.reason.explanation());
    reload = Optional.empty();
    running = ended.config;
    filter = ended.filter;
    reloadNeeded = Optional.empty();
    listening = running.listening();
    servedRevision = Math.max(servedRevision, ended.revision());
    desired.backends().reloaded(running.layout());
    upkeep.reloaded();
    if (!ended.withLastSettings) {
      schedule.succeeded();
    }
    meters.reloaded(ended.reason);
    // The new process never had the routes that used what was marked before its start.
    run(api -> api.run(filter.filter(desired.sweep())));
    // Tries the key pairs on which the old process could not check.
    apply(ChangeBatch.NONE, appliedRevision);
  }

  private void rejected(Reload ended, String fault) throws IOException {
    if (!ended.withLastSettings) {
      meters.rejected();
      schedule.rejected(fault);
      // Settings that HAProxy rejects must not hold up routes.
      if ((stopping || !hasEveryRoute())
          && running.listening()
          && !ended.config.frontend().equals(running.frontend())) {
        begin(ended.reason, true);
        return;
      }
    }
    if (stopping) {
      stopAccepting();
    } else if (!haproxy.isRunning()) {
      if (ended.reason == ReloadReason.DIED) {
        throw new IOException("HAProxy cannot be started again");
      }
      schedule.endBackOff();
    }
  }

  private void stopAccepting() {
    if (listening) {
      haproxy.stopAccepting();
      listening = false;
    }
  }

  private void sweep() {
    // A starting process has all that its files had, so nothing is given up meanwhile.
    boolean tidies = reload.isEmpty() && reloadNeeded.isEmpty();
    if (System.nanoTime() - nextSweep >= 0) {
      haproxy.reap();
      checkedServers = desired.backends().checkedServers();
      run(
          api ->
              upkeep.readMeters(
                  api, reloadNeeded.isEmpty() ? running.layout() : BackendLayout.EMPTY));
      if (tidies) {
        run(api -> upkeep.sweep(api, filter, running.layout()));
      }
      if (tidies && hasEveryRoute() && !stopping) {
        saver.saveSoon(() -> desired.snapshot(running));
      }
      nextSweep = System.nanoTime() + setup.interval().toNanos();
    } else if (tidies) {
      run(upkeep::continueSweep);
    }
  }

  private interface Commands {
    void run(RuntimeApi api) throws IOException;
  }

  /** Returns whether the serving process took them. */
  private boolean run(Commands commands) {
    try {
      commands.run(haproxy.api());
      return true;
    } catch (IOException e) {
      failed(e);
      return false;
    }
  }

  private interface Trial {
    PemCheck run(LiveUpdates live) throws IOException;
  }

  private PemCheck check(Trial trial) {
    try {
      return trial.run(new LiveUpdates(haproxy.api()));
    } catch (IOException e) {
      failed(e);
      return new PemCheck.Unknown();
    }
  }

  private void failed(IOException cause) {
    if (reloadNeeded.isEmpty() && haproxy.isRunning()) {
      LOG.warnf("A live update failed: %s", cause.getMessage());
    }
    filter.passOnlyEndpoints();
    reloadNeeded = reloadNeeded.or(() -> Optional.of(ReloadReason.FAILED_UPDATE));
  }
}
