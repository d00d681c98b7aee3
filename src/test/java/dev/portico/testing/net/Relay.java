package dev.portico.testing.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Processes;
import java.nio.file.Path;
import java.util.List;

/**
 * Carries one loopback port between namespaces, over a Unix socket: no rule or route is involved.
 */
public final class Relay {
  private static final Path SOCKETS = Processes.scratchDirectory();

  private final NetworkHost owner;
  private final List<String> clientSide;
  private final int port;
  private final Path socket = SOCKETS.resolve("relay-" + Processes.freePort());
  private NamespacedProcess listener;

  Relay(
      NetworkHost owner,
      List<String> clientSide,
      int port,
      List<String> serverSide,
      int serverPort) {
    this.owner = owner;
    this.clientSide = clientSide;
    this.port = port;
    socat(
        serverSide,
        "UNIX-LISTEN:" + socket + ",fork,backlog=64",
        "TCP4:127.0.0.1:" + serverPort + ",nodelay");
    restore();
  }

  /** Where clients connect. */
  public int port() {
    return port;
  }

  /** Ends the open connections, and refuses new ones. */
  public void cut() {
    listener.close();
  }

  public void restore() {
    listener =
        socat(
            clientSide,
            "TCP4-LISTEN:" + port + ",bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=64",
            "UNIX-CONNECT:" + socket);
  }

  private NamespacedProcess socat(List<String> launcher, String from, String to) {
    NamespacedProcess socat =
        owner.start(
            "relay",
            launcher,
            NamespacedProcess.Output.LOG,
            List.of("socat", "-d", "-d", "-b65536", from, to));
    Cluster.eventually(
        () -> assertThat(socat.log()).anyMatch(line -> line.contains("listening on")));
    return socat;
  }
}
