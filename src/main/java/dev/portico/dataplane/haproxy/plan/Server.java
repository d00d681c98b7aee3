package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Backend.Protocol;

/** An endpoint in one of the pooled backends. It carries the protocol, so any backend suits. */
public record Server(int slot, Endpoint endpoint, Protocol protocol) {
  /** A server that is added live would otherwise keep no idle connections. */
  private static final String POOLING = "pool-max-conn -1 pool-purge-delay 5s";

  private static final String TLS = " ssl verify none sni req.fhdr(host),field(1,:) alpn ";

  public static String backendName(int slot) {
    return "b" + slot;
  }

  /** As the runtime API names it. */
  public String path() {
    return backendName(slot) + "/" + endpoint.serverName();
  }

  public Command delete() {
    return Command.of("del server", path()).expecting("Server deleted");
  }

  Command add() {
    return Command.of("add server", (path() + " " + arguments()).split(" ", -1))
        .expecting("New server registered");
  }

  Command enable() {
    return Command.of("enable server", path());
  }

  /** Its open requests go on. */
  Command disable() {
    return Command.of("disable server", path());
  }

  String configLine() {
    return "server " + endpoint.serverName() + " " + arguments();
  }

  private String arguments() {
    String transport =
        switch (protocol) {
          case HTTP -> "";
          case H2C -> " proto h2";
          case HTTPS -> TLS + "http/1.1";
          case H2 -> TLS + "h2,http/1.1";
        };
    return endpoint + " " + POOLING + transport;
  }
}
