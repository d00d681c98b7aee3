package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Backend.Protocol;
import java.util.ArrayList;
import java.util.List;

/**
 * An endpoint in its place within a backend.
 *
 * @param id 0 leaves the choice to HAProxy
 */
public record Server(Slot slot, int seat, Endpoint endpoint, Protocol protocol, int id) {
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
    return Command.of("add server", (path() + " " + endpoint + " " + options()).split(" ", -1))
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

  /** A server that is added live has no cookie, and its check does not run, until it is told. */
  List<Command> prepare() {
    List<Command> commands = new ArrayList<>();
    if (slot.tailoring().setsCookie()) {
      commands.add(Command.of("enable dynamic-cookie backend", slot.name()));
    }
    if (slot.tailoring().check().isPresent()) {
      commands.add(Command.of("enable health", path()));
    }
    return commands;
  }

  /** Ends its open requests. */
  public Command cut() {
    return Command.of("shutdown sessions server", path());
  }

  Command enable() {
    return Command.of("enable server", path());
  }

  /** Its open requests go on. */
  Command disable() {
    return Command.of("disable server", path());
  }

  String configLine() {
    return "server s" + seat + " " + endpoint + " " + options();
  }

  static String vacantLine(Slot slot, int seat) {
    return "server s"
        + seat
        + " 0.0.0.0:1 disabled "
        + options(slot.pool().protocol)
        + slot.tailoring().serverOptions();
  }

  private String options() {
    return options(protocol) + slot.tailoring().serverOptions() + (id == 0 ? "" : " id " + id);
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
