package dev.portico.proxy.config;

import dev.portico.net.IpPort;
import java.util.List;

/**
 * An endpoint as a numbered server of a backend.
 *
 * @param options each after a space
 * @param id 0 leaves the choice to HAProxy
 */
public record BackendServer(BackendSlot slot, int index, IpPort endpoint, String options, int id) {
  /** As the runtime API names it. */
  public String path() {
    return slot.name() + "/s" + index;
  }

  public RuntimeCommand delete() {
    return RuntimeCommand.of("del server", path()).expecting("Server deleted");
  }

  public RuntimeCommand shutDownSessions() {
    return RuntimeCommand.of("shutdown sessions server", path());
  }

  /** The check of a server that is added live does not run until it is told to. */
  List<RuntimeCommand> add() {
    RuntimeCommand add =
        RuntimeCommand.of("add server", (path() + " " + definition()).split(" ", -1))
            .expecting("New server registered");
    return slot.check().isPresent()
        ? List.of(add, RuntimeCommand.of("enable health", path()))
        : List.of(add);
  }

  RuntimeCommand enable() {
    return RuntimeCommand.of("enable server", path());
  }

  /** Its open requests go on. */
  RuntimeCommand disable() {
    return RuntimeCommand.of("disable server", path());
  }

  String configLine() {
    return "server s" + index + " " + definition();
  }

  private String definition() {
    return endpoint + options + (id == 0 ? "" : " id " + id);
  }
}
