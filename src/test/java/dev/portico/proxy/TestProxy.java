package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.StoredNames;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.proxy.config.FileBudget;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PodCapacity;
import dev.portico.proxy.engine.HaproxyEngine;
import dev.portico.proxy.engine.ReloadReason;
import dev.portico.proxy.process.HaproxyLauncher;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PasswordFile;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The supervisor and a real HAProxy, fed by hand. Each change returns once it has been reported as
 * served, so a test's next request must see it.
 */
final class TestProxy implements AutoCloseable {
  static final String ADDRESS = "192.0.2.1";
  static final String POD_ADDRESS = "192.0.2.2";

  final int httpPort = Processes.freePort();
  final int httpsPort = Processes.freePort();
  final Map<String, List<IpAddress>> dns = new ConcurrentHashMap<>();
  final Path state;
  final Path accessLog;

  /** While this file exists, HAProxy is given a configuration that it rejects. */
  final Path sabotage;

  /** While this file exists, a new HAProxy process does not get past its start. */
  private final Path slowStart;

  private final int minBackends;
  private final FakeSources sources = new FakeSources();
  private final MeterRegistry metrics = new SimpleMeterRegistry();
  private final List<EchoBackend> backends = new ArrayList<>();
  private final AtomicLong revision = new AtomicLong();
  private volatile HaproxyReport report = new HaproxyReport(0, null, null, null);
  private FileBudget files = FileBudget.of(4096, 500);
  private long memoryBytes = Long.MAX_VALUE;
  private ChangeQueue inbox;
  private HaproxyEngine engine;
  private ExternalNameResolver externalNames;
  private Supervisor supervisor;
  private FutureTask<Boolean> loop;

  TestProxy(Path directory, int minBackends) {
    this.minBackends = minBackends;
    state = directory.resolve("state");
    accessLog = directory.resolve("access.log");
    sabotage = directory.resolve("sabotage.cfg");
    slowStart = Path.of(sabotage + ".slow");
  }

  static TestProxy serving(Path directory, TestSettings settings) {
    return new TestProxy(directory, 128).start().sync(settings);
  }

  /** From the next start on, with as many connections as fit. */
  TestProxy limitFiles(int limit) {
    files = FileBudget.of(limit, Integer.MAX_VALUE);
    return this;
  }

  /** From the next start on. */
  TestProxy limitMemory(long bytes) {
    memoryBytes = bytes;
    return this;
  }

  /** Returns once the reload that the cause leads to has begun. It ends when the result is run. */
  Runnable stallReload(Runnable cause) throws IOException {
    Files.createFile(slowStart);
    int before = processes().size();
    cause.run();
    await().until(() -> processes().size() > before);
    int reloads = reloads();
    return () -> {
      assertThat(slowStart.toFile().delete()).isTrue();
      await().until(() -> reloads() > reloads);
    };
  }

  /** As a pod stops. Returns once its ports are closed. */
  void drain() {
    supervisor.drain();
    await().until(() -> !engine.isServing());
  }

  /** As a container starts: with nothing from the cluster. */
  TestProxy start() {
    inbox = new ChangeQueue(Duration.ZERO);
    externalNames =
        new ExternalNameResolver(this::resolve, Duration.ofMillis(50), inbox::externalName);
    sources.external = externalNames::endpoints;
    // As in a pod the log is a pipe. HAProxy would turn appending off for a file.
    String script =
        "while [ -e \"$0.slow\" ]; do sleep 0.01; done;"
            + " [ -e \"$0\" ] && set -- -f \"$0\" \"$@\"; exec \"$HAPROXY\" \"$@\" > >(exec cat)";
    HaproxyLauncher launcher =
        new HaproxyLauncher(
            List.of(
                "prlimit",
                "--nofile=" + files.limit(),
                "env",
                "HAPROXY=" + HaproxyLauncher.standard().command().get(0),
                "bash",
                "-c",
                script,
                sabotage.toString()),
            ProcessBuilder.Redirect.appendTo(accessLog.toFile()));
    PodCapacity machine =
        new PodCapacity(httpPort, httpsPort, true, 2, files, minBackends, memoryBytes);
    try {
      engine =
          new HaproxyEngine(
              new HaproxyEngine.Setup(machine, launcher, state, Duration.ofMillis(100)),
              sources,
              metrics);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    supervisor =
        new Supervisor(
            inbox,
            engine,
            externalNames,
            new SavedLoadBalancerSpec(state),
            newest -> report = newest);
    loop =
        new FutureTask<>(
            () -> {
              supervisor.run();
              return true;
            });
    new Thread(loop, "supervisor").start();
    return this;
  }

  /** As a container is killed. */
  void stop() {
    supervisor.stop();
    await().pollInterval(Duration.ofMillis(5)).until(loop::isDone);
    externalNames.close();
    engine.close();
  }

  TestProxy sync(TestSettings settings, TestTable... tables) {
    inbox.loadBalancer(settings.build());
    Stream.of(tables).forEach(table -> inbox.table(table.key, Optional.of(table.member()), 0));
    return settle();
  }

  /** As the operator would have it. A table that has left is empty. */
  TestProxy sync(LoadBalancerSpec spec, Map<ObjectKey, Optional<ParsedRouteTable>> tables) {
    synchronized (inbox) {
      inbox.loadBalancer(spec);
      tables.forEach((key, table) -> inbox.table(key, table, 0));
    }
    return settle();
  }

  void passwords(String copy, Optional<PasswordFile> file) {
    sources.passwords.compute(copy, (same, old) -> file.orElse(null));
  }

  /** All in one batch. */
  TestProxy put(TestTable... tables) {
    submit(tables);
    return settle();
  }

  /** Does not wait. Returns the revision that the report will have. */
  long submit(TestTable... tables) {
    synchronized (inbox) {
      long next = revision.incrementAndGet();
      Stream.of(tables).forEach(table -> inbox.table(table.key, Optional.of(table.member()), next));
      return next;
    }
  }

  TestProxy remove(String table) {
    inbox.table(ObjectKey.parse(table), Optional.empty(), 0);
    return settle();
  }

  /** Starts a backend, named as the Service is without its namespace, as its one endpoint. */
  EchoBackend service(String service) {
    EchoBackend backend = pod(ObjectKey.parse(service).name(), POD_ADDRESS, Protocol.HTTP);
    endpoints(service, backend);
    return backend;
  }

  EchoBackend pod(String name, String address, Protocol protocol) {
    backends.add(EchoBackend.start(name, address, Processes.freePort(), protocol));
    return backends.get(backends.size() - 1);
  }

  TestProxy endpoints(String service, EchoBackend... pods) {
    return endpoints(
        service,
        Stream.of(pods)
            .map(pod -> FakeSources.endpoint(pod.address(), pod.port()))
            .collect(Collectors.toSet()));
  }

  TestProxy endpoints(String service, Set<IpPort> endpoints) {
    submitEndpoints(service, endpoints);
    return settle();
  }

  /** Does not wait. */
  void submitEndpoints(String service, Set<IpPort> endpoints) {
    sources.services.put(ObjectKey.parse(service), endpoints);
    inbox.service(ObjectKey.parse(service));
  }

  TestProxy secret(String secret, TestCertificates.Issued pair) {
    return secret(secret, pair.certificatePem(), pair.keyPem());
  }

  TestProxy secret(String secret, String certificate, String key) {
    String copy = StoredNames.keyPairCopy(ObjectKey.parse(secret));
    sources.keyPairs.put(copy, PemBundle.parse(copy, certificate, key));
    inbox.keyPair(copy);
    return settle();
  }

  /** Waits for the reload too. */
  TestProxy reconfigure(TestSettings settings) {
    int before = reloads(ReloadReason.SETTINGS);
    sync(settings);
    await().pollInterval(Duration.ofMillis(5)).until(() -> reloads(ReloadReason.SETTINGS) > before);
    return this;
  }

  HttpCall http(String host, String path) {
    return HttpCall.to(ADDRESS, httpPort).host(host).path(path);
  }

  HttpCall https(String host, String path) {
    return HttpCall.to(ADDRESS, httpsPort).tls(host).host(host).path(path);
  }

  /** The backend's name, or the status if none answered. */
  String get(String host, String path) {
    return http(host, path).send().outcome();
  }

  X509Certificate certificateFor(String serverName) {
    return https(serverName, "/").host("any.test").send().certificate().orElseThrow();
  }

  HaproxyReport report() {
    return report;
  }

  boolean isReady() {
    return engine.isServing();
  }

  boolean hasEnded() {
    return loop.isDone();
  }

  int reloads(ReloadReason reason) {
    return (int) metrics.counter("portico.haproxy.reloads", "reason", reason.label()).count();
  }

  int count(String counter, String... tags) {
    return (int) metrics.get(counter).tags(tags).counter().count();
  }

  /** Since the start. */
  int reloads() {
    return (int)
            metrics.get("portico.haproxy.reloads").counters().stream()
                .mapToDouble(Counter::count)
                .sum()
        - reloads(ReloadReason.START);
  }

  /** This proxy's own, told from other children of the test by their directory. */
  List<ProcessHandle> processes() {
    return ProcessHandle.current().children().filter(this::runsInStateDirectory).toList();
  }

  /** Talks to the newest process behind the supervisor's back. */
  String ask(String command) {
    try (Stream<Path> files = Files.list(state.resolve("run"))) {
      Path socket =
          files
              .filter(file -> file.toString().endsWith(".sock"))
              .max(
                  Comparator.comparing((Path file) -> file.toString().length())
                      .thenComparing(file -> file))
              .orElseThrow();
      try (var channel = java.nio.channels.SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
        channel.write(US_ASCII.encode(command + "\n"));
        return new String(
            java.nio.channels.Channels.newInputStream(channel).readAllBytes(), US_ASCII);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    stop();
    backends.forEach(EchoBackend::close);
  }

  private TestProxy settle() {
    long awaited = revision.incrementAndGet();
    inbox.synced(awaited);
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(2))
        .failFast(() -> loop.isDone() && loop.get())
        .untilAsserted(() -> assertThat(report.revision()).as("%s", report).isEqualTo(awaited));
    return this;
  }

  private List<IpAddress> resolve(String name) throws UnknownHostException {
    return Optional.ofNullable(dns.get(name)).orElseThrow(() -> new UnknownHostException(name));
  }

  private boolean runsInStateDirectory(ProcessHandle process) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd")).startsWith(state);
    } catch (IOException gone) {
      return false;
    }
  }
}
