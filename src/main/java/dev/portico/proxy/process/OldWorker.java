package dev.portico.proxy.process;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.proxy.config.RuntimeCommand;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;

/** A process that accepts no more connections, while it finishes those that it has. */
final class OldWorker {
  private static final Logger LOG = Logger.getLogger(OldWorker.class);

  /**
   * Closing an idle connection races with its client, so each first gets time for one more request.
   */
  private static final Duration LINGER = Duration.ofSeconds(3);

  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(2);

  /** Listing many connections takes a while, and may take no more than this part of the time. */
  private static final int LISTING_SHARE = 100;

  /** A line of "show fd" for a client's HTTP/1 connection without a request or buffered bytes. */
  private static final Pattern EMPTY_CONNECTION =
      Pattern.compile(
          " fe=main mux=H1 \\S+ h1c\\.flg=0x(\\p{XDigit}+) \\S+ \\.ibuf=0@\\S+ \\.obuf=0@\\S+"
              + " \\.task=\\S+ \\.exp=\\S+ xprt=");

  /** H1C_F_WAIT_NEXT_REQ, which a connection lacks until its first request has been answered. */
  private static final long KEPT_ALIVE = 0x8000;

  private static final Pattern CONNECTIONS = Pattern.compile("\nCurrConns: (\\d+)\n");
  private static final Pattern STREAM = Pattern.compile("(?m)^(0x\\p{XDigit}+): .* fe=main");

  private final HaproxyWorker worker;
  private final long stoppedAt = System.nanoTime();
  private long nextListing = stoppedAt + LINGER.toNanos();
  private OptionalLong closingSince = OptionalLong.empty();

  OldWorker(HaproxyWorker worker) {
    this.worker = worker;
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - stoppedAt);
  }

  long memoryBytes() {
    return worker.memoryBytes();
  }

  boolean isClosing() {
    return closingSince.isPresent();
  }

  /**
   * Whether it can be killed. A connection that is not plainly idle counts as busy: an HTTP/2
   * client that is still reading would lose the rest, even what the kernel has taken already.
   */
  boolean isFinished() {
    if (isClosing()) {
      return !worker.isAlive()
          || System.nanoTime() - closingSince.getAsLong() > TIME_TO_CLOSE.toNanos();
    }
    try {
      String info = worker.api().ask(RuntimeCommand.of("show info"));
      long open =
          CONNECTIONS
              .matcher(info)
              .results()
              .mapToLong(line -> Long.parseLong(line.group(1)))
              .sum();
      return info.contains("\nStopping: 1\n") && (open == 0 || idleConnections() >= open);
    } catch (IOException e) {
      // Without us it still ends by itself, after its last connection or at hard-stop-after.
      return !worker.isAlive();
    }
  }

  /** Has HAProxy log each open stream and close both of its sides. It then exits by itself. */
  void closeStreams() {
    closingSince = OptionalLong.of(System.nanoTime());
    DaemonThreads.named("haproxy-closer")
        .newThread(
            () -> {
              try (RuntimeApi api = worker.api()) {
                for (MatchResult stream :
                    STREAM.matcher(api.ask(RuntimeCommand.of("show sess"))).results().toList()) {
                  api.ask(RuntimeCommand.of("shutdown session", stream.group(1)));
                }
              } catch (IOException | IllegalStateException killed) {
                LOG.debug("An old HAProxy process ended before its streams were closed", killed);
              }
            })
        .start();
  }

  void kill() {
    worker.kill();
  }

  private long idleConnections() throws IOException {
    long start = System.nanoTime();
    if (start - nextListing < 0) {
      return 0;
    }
    long idle =
        EMPTY_CONNECTION
            .matcher(worker.api().ask(RuntimeCommand.of("show fd")))
            .results()
            .filter(line -> (Long.parseLong(line.group(1), 16) & KEPT_ALIVE) != 0)
            .count();
    nextListing = start + LISTING_SHARE * (System.nanoTime() - start);
    return idle;
  }
}
