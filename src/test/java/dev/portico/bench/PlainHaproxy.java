package dev.portico.bench;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** HAProxy with a hand-written configuration. */
record PlainHaproxy(int port, Process process) implements AutoCloseable {
  static final String BACKEND_ADDRESS = "192.0.2.2";

  /** Those that Portico sends. */
  private static final String FORWARDING_HEADERS =
      """
      http-request set-header x-real-ip %[src]
      http-request set-header x-forwarded-for %[src]
      http-request set-header x-forwarded-proto %[ssl_fc,iif(https,http)]
      http-request set-header x-forwarded-port %[dst_port]
      http-request set-header x-forwarded-host %[req.fhdr(host)]
      """;

  /** Answers every request with 200, as cheaply as can be. */
  static PlainHaproxy backend() {
    return answering("http-request return status 200 content-type text/plain string ok");
  }

  /** A server of one thread, which answers by these rules. */
  static PlainHaproxy answering(String rules) {
    return start("nbthread 1", rules);
  }

  /** The least that a proxy can do: the forwarding headers, and one backend. */
  static PlainHaproxy withOneBackend(PlainHaproxy backend) {
    return start("", FORWARDING_HEADERS + backend.serverLine());
  }

  /** The least that routes the sites: one more rule, and a backend named after each host. */
  static PlainHaproxy routing(int sites, PlainHaproxy backend) {
    return start(
        "",
        IntStream.range(0, sites)
            .mapToObj(number -> "backend " + Sites.host(number) + "\n" + backend.serverLine())
            .collect(
                Collectors.joining(
                    "\n", FORWARDING_HEADERS + "use_backend %[req.hdr(host)]\n", "")));
  }

  @Override
  public void close() {
    Processes.kill(process);
  }

  private String serverLine() {
    return "server one " + BACKEND_ADDRESS + ":" + port;
  }

  private static PlainHaproxy start(String global, String rules) {
    int port = Processes.freePort();
    Path config = Processes.scratchDirectory().resolve("haproxy.cfg");
    try {
      Files.writeString(
          config,
          """
          global
            maxconn 8192
            %s
          defaults
            mode http
            timeout connect 2s
            timeout client 5m
            timeout server 5m
          listen main
            bind 0.0.0.0:%d
            %s
          """
              .formatted(global, port, rules));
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
