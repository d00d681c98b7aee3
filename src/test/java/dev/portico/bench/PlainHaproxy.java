package dev.portico.bench;

import dev.portico.testing.Cluster;
import java.nio.file.Files;
import dev.portico.testing.HttpCall;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.nio.file.Path;
import dev.portico.testing.Processes;
import java.io.UncheckedIOException;

/** HAProxy with a hand-written configuration. */
record PlainHaproxy(int port, Process process) implements AutoCloseable {
  static final String BACKEND_ADDRESS = "192.0.2.2";

  /** Answers every request with 200, as cheaply as can be. */
  static PlainHaproxy backend() {
    return start("nbthread 1", "http-request return status 200 content-type text/plain string ok");
  }

  /** The least that a proxy can do: one backend, and no rule. */
  static PlainHaproxy inFrontOf(PlainHaproxy backend) {
    return start("", "server one " + BACKEND_ADDRESS + ":" + backend.port);
  }

  @Override
  public void close() {
    Processes.kill(process);
  }

  private static PlainHaproxy start(String global, String rule) {
    int port = Processes.freePort();
    Path config = Processes.scratchDirectory().resolve("haproxy.cfg");
    try {
      Files.writeString(
          config,
          """
          global
            maxconn 4096
            %s
          listen main
            mode http
            timeout connect 2s
            timeout client 5m
            timeout server 5m
            bind 0.0.0.0:%d
            %s
          """
              .formatted(global, port, rule));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Process process =
        Processes.start(
            Sites.LOGS.resolve("plain-haproxy.log"),
            Map.of(),
            List.of("haproxy", "-f", config.toString()));
    Cluster.eventually(() -> HttpCall.to(BACKEND_ADDRESS, port).send());
    return new PlainHaproxy(port, process);
  }
}
