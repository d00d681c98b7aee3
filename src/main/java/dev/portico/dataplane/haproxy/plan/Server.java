package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Backend.Protocol;

/** An endpoint in its place within a backend. */
public record Server(Slot slot, int seat, Endpoint endpoint, Protocol protocol) {
  /** A server that is added live would otherwise keep no idle connections. */
  private static final String POOLING = "pool-max-conn -1 pool-purge-delay 5s";

  private static final String TLS = " ssl verify none sni req.fhdr(host),field(1,:) alpn ";

  /** As the runtime API names it. */
  public String path() {
    return slot.name() + "/s" + seat;
  }

  public Command delete() {
    return Command.of("del server", path()).expecting("Server deleted");
  }

  Command add() {
    return Command.of(
            "add server", (path() + " " + endpoint + " " + options(protocol)).split(" ", -1))
        .expecting("New server registered");
  }

  /** The reply says either what changed or that nothing needed to. */
  Command occupy() {
    return Command.of(
            "set server",
            path(),
            "addr",
            endpoint.host(),
            "port",
            Integer.toString(endpoint.port()))
        .expecting("change");
  }

  Command enable() {
    return Command.of("enable server", path());
  }

  /** Its open requests go on. */
  Command disable() {
    return Command.of("disable server", path());
  }

  String configLine() {
    return "server s" + seat + " " + endpoint + " " + options(protocol);
  }

  static String vacantLine(Pool pool, int seat) {
    return "server s" + seat + " 0.0.0.0:1 disabled " + options(pool.protocol);
  }

  private static String options(Protocol protocol) {
    return switch (protocol) {
      case HTTP -> POOLING;
      case H2C -> POOLING + " proto h2";
      case HTTPS -> POOLING + TLS + "http/1.1";
      case H2 -> POOLING + TLS + "h2,http/1.1";
    };
  }
}
