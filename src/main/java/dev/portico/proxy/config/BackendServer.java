package dev.portico.proxy.config;

import dev.portico.net.IpPort;
import java.util.List;

/**
 * An endpoint as a numbered server of a backend.
 *
 * @param options each after a space
 * @param id always given, since HAProxy would look through every server for a free one
 */
public record BackendServer(BackendSlot slot, int index, IpPort endpoint, String options, int id) {
  static final String ENABLE_CHECK = "enable health";

  /** As the runtime API names it. */
  public String path() {
    return slot.name() + "/s" + index;
  }

  public RuntimeCommand delete() {
    return command("del server").expecting("Server deleted");
  }

  public RuntimeCommand shutDownSessions() {
    return command("shutdown sessions server");
  }

  /** The check of a server that is added live does not run until it is told to. */
  List<RuntimeCommand> add() {
    RuntimeCommand add =
        RuntimeCommand.of("add server", (path() + " " + definition()).split(" ", -1))
            .on(slot)
            .expecting("New server registered");
    return slot.check().isPresent() ? List.of(add, command(ENABLE_CHECK)) : List.of(add);
  }

  RuntimeCommand enable() {
    return command("enable server");
  }

  /** Its open requests go on. */
  RuntimeCommand disable() {
    return command("disable server");
  }

  String configLine() {
    return "server s" + index + " " + definition();
  }

  private RuntimeCommand command(String verb) {
    return RuntimeCommand.of(verb, path()).on(slot);
  }

  private String definition() {
    return endpoint + options + " id " + id;
  }
}
