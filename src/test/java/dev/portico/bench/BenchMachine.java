package dev.portico.bench;

import dev.portico.testing.Processes;
import dev.portico.testing.TestLauncher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The computer that a benchmark runs on. */
final class BenchMachine {
  static final Duration GLANCE = Duration.ofMillis(300);

  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final double QUIET_CORES = 0.3;

  private int waits;
  private int disturbed;

  static String describe() {
    String processor = field("/proc/cpuinfo", "model name").orElse(System.getProperty("os.arch"));
    return "%d cores of %s, Linux %s, Java %s"
        .formatted(cores(), processor, System.getProperty("os.version"), Runtime.version());
  }

  static String describeWithProxies() {
    return "%s%nTraefik %s, %s, Portico %s"
        .formatted(
            describe(),
            version("traefik", "version").replaceFirst("Version:\\s*", ""),
            version("haproxy", "-v").replaceFirst(" \\d{4}/.*", ""),
            TestLauncher.executable().orElse("on the JVM"));
  }

  /** The first line that the command prints. */
  static String version(String... command) {
    return Processes.run("", List.of(command)).output().lines().findFirst().orElse("");
  }

  static double residentMebibytes(long pid) {
    return mebibytes(pid, "VmRSS");
  }

  static double peakMebibytes(long pid) {
    return mebibytes(pid, "VmHWM");
  }

  static double anonymousMebibytes(long pid) {
    return mebibytes(pid, "RssAnon");
  }

  static Duration cpuTime(long pid) {
    return ProcessHandle.of(pid).flatMap(each -> each.info().totalCpuDuration()).orElseThrow();
  }

  /** The CPU time of the children that the process has waited for. */
  static double endedChildrenSeconds(long pid) {
    String[] fields =
        lines("/proc/" + pid + "/stat").get(0).replaceFirst(".*\\) ", "").split(" ", -1);
    return (Long.parseLong(fields[13]) + Long.parseLong(fields[14])) / 100.0;
  }

  /** Lets earlier work end, so that it is not charged to the next measurement. */
  void awaitQuiet() throws InterruptedException {
    waits++;
    for (long glance = 0; glance < PATIENCE.dividedBy(GLANCE); glance++) {
      double before = busySeconds();
      Thread.sleep(GLANCE.toMillis());
      if (busySeconds() - before < QUIET_CORES * GLANCE.toMillis() / 1000) {
        return;
      }
    }
    disturbed++;
  }

  String disturbance() {
    return "The machine was still busy before %d of %d measurements.".formatted(disturbed, waits);
  }

  private static double mebibytes(long pid, String name) {
    String kibibytes = field("/proc/" + pid + "/status", name).orElseThrow();
    return Double.parseDouble(kibibytes.replace("kB", "")) / 1024;
  }

  private static int cores() {
    return Runtime.getRuntime().availableProcessors();
  }

  /** User, nice, system, hard and soft interrupts, in hundredths of a second. */
  private static double busySeconds() {
    String[] ticks = lines("/proc/stat").get(0).split(" +", -1);
    return IntStream.of(1, 2, 3, 6, 7).mapToLong(column -> Long.parseLong(ticks[column])).sum()
        / 100.0;
  }

  private static Optional<String> field(String file, String name) {
    return lines(file).stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.split(":", 2)[1].strip())
        .findFirst();
  }

  private static List<String> lines(String file) {
    try {
      return Files.readAllLines(Path.of(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
