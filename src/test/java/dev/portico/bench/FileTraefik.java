package dev.portico.bench;

import dev.portico.testing.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Traefik with fixed routes from its file provider, which adds nothing to them. */
record FileTraefik(Entrance entrance, Process process) implements AutoCloseable {
  /** The middleware is YAML in flow style, without the braces. */
  record Route(String rule, String middleware) {}

  enum Setting {
    DEFAULT("Traefik", Map.of()),
    TUNED("Traefik, tuned", Map.of("GOGC", "400"), "--experimental.fastProxy=true");

    private final String title;
    private final Map<String, String> environment;
    private final List<String> flags;

    Setting(String title, Map<String, String> environment, String... flags) {
      this.title = title;
      this.environment = environment;
      this.flags = List.of(flags);
    }
  }

  static FileTraefik start(Setting setting, List<Route> routes, PlainHaproxy backend)
      throws IOException {
    int port = Processes.freePort();
    Path files = Processes.scratchDirectory();
    Files.writeString(files.resolve("routes.yaml"), configuration(routes, backend));
    List<String> command = Traefik.command(port, files);
    command.addAll(setting.flags);
    return new FileTraefik(
        new Entrance(setting.title, port, false, false),
        Processes.start(Sites.LOGS.resolve("traefik.log"), setting.environment, command));
  }

  @Override
  public void close() {
    Processes.kill(process);
  }

  private static String configuration(List<Route> routes, PlainHaproxy backend) {
    StringBuilder routers = new StringBuilder("  routers:\n");
    StringBuilder middlewares = new StringBuilder("  middlewares:\n");
    StringBuilder services = new StringBuilder("  services:\n");
    for (int number = 0; number < routes.size(); number++) {
      String name = Sites.name(number);
      Route route = routes.get(number);
      routers.append(
          "    %1$s: {rule: '%2$s', middlewares: [%1$s], service: %1$s}%n"
              .formatted(name, route.rule()));
      middlewares.append("    %s: {%s}%n".formatted(name, route.middleware()));
      services.append(
          "    %s: {loadBalancer: {servers: [{url: 'http://%s:%d'}]}}%n"
              .formatted(name, PlainHaproxy.BACKEND_ADDRESS, backend.port()));
    }
    return "http:\n" + routers + middlewares + services;
  }
}
