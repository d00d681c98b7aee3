package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.routing.Policy;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Renders haproxy.cfg. All that tenants contribute to it are the addresses and ports of endpoints,
 * and each {@link Tailoring}.
 *
 * @param listening false for a process that only tries key pairs, before there is anything to serve
 */
public record ConfigFile(Machine machine, FrontEnd frontEnd, Layout layout, boolean listening) {
  public static final String NAME = "haproxy.cfg";

  /**
   * The environment variable with the path of the runtime API, which each process has its own of.
   */
  public static final String SOCKET_VARIABLE = "PORTICO_SOCKET";

  /** A request's line and headers must fit in this, less the room for the headers that we add. */
  static final int BUFFER_SIZE = 32 * 1024;

  /** A command of the runtime API and its payload must fit one buffer together. */
  static final int MAX_PAYLOAD = BUFFER_SIZE - 2048;

  String render(List<Server> servers) {
    StringBuilder text = new StringBuilder();
    text.append(global());
    text.append("frontend main\n").append((binds() + RequestRules.render(frontEnd)).indent(2));
    text.append(backendDefaults());
    Map<Slot, List<Server>> bySlot = servers.stream().collect(Collectors.groupingBy(Server::slot));
    for (Pool pool : Pool.values()) {
      for (int index = 0; index < layout.size(pool); index++) {
        Slot slot = new Slot(pool, index, Tailoring.NONE);
        appendBackend(text, slot, bySlot.getOrDefault(slot, List.of()));
      }
    }
    layout.tailored().stream()
        .sorted(Comparator.comparingInt(Slot::index))
        .forEach(slot -> appendBackend(text, slot, bySlot.getOrDefault(slot, List.of())));
    return text.toString();
  }

  private void appendBackend(StringBuilder text, Slot slot, List<Server> servers) {
    Map<Integer, String> lines = new TreeMap<>();
    servers.forEach(server -> lines.put(server.seat(), server.configLine()));
    for (int seat = 0; seat < layout.seats(slot); seat++) {
      lines.putIfAbsent(seat, Server.vacantLine(slot, seat));
    }
    text.append("backend ").append(slot.name()).append('\n');
    Stream.concat(
            slot.tailoring().lines(RequestRules.client(frontEnd)).stream(), lines.values().stream())
        .forEach(line -> text.append("  ").append(line).append('\n'));
  }

  private String global() {
    return String.format(
        Locale.ROOT,
        """
        global
          expose-experimental-directives
          nbthread %d
          maxconn %d
          noreuseport
          hard-stop-after 1h
          stats socket "${%s}" mode 600 level admin expose-fd listeners
          stats timeout 24h
          tune.bufsize %d
          tune.maxrewrite 4096
          tune.http.maxhdr 128
          ssl-load-extra-files none
          ssl-default-bind-options ssl-min-ver %s
          ssl-default-bind-ciphers ECDHE+AESGCM:ECDHE+CHACHA20

        defaults clients
          mode http
          option idle-close-on-response
          timeout http-request 30s
          timeout http-keep-alive 75s
          timeout client 5m
          timeout client-fin 30s

        """,
        machine.threads(),
        machine.maxConnections(),
        SOCKET_VARIABLE,
        BUFFER_SIZE,
        frontEnd.minTlsVersion() == TlsVersion.TLS_1_3 ? "TLSv1.3" : "TLSv1.2");
  }

  private static String backendDefaults() {
    return String.format(
        Locale.ROOT,
        """

        defaults servers
          mode http
          balance roundrobin
          http-reuse safe
          retries 3
          option redispatch 1
          timeout connect 2s
          timeout server %dms
          timeout tunnel %dms
          http-request set-timeout server var(txn.response_timeout)
          http-request set-timeout tunnel var(txn.tunnel_timeout)

        backend %s
          http-request return status 404 content-type text/plain string "No route matches.\\n"

        backend %s

        """,
        Policy.DEFAULT_RESPONSE_TIMEOUT.toMillis(),
        Policy.DEFAULT_TUNNEL_TIMEOUT.toMillis(),
        Backends.NOT_FOUND,
        Backends.UNAVAILABLE);
  }

  private String binds() {
    String tls = " ssl crt-list " + CrtList.FILE + " alpn h2,http/1.1\n";
    if (!listening) {
      return "bind \"${" + SOCKET_VARIABLE + "}.tls\" mode 600" + tls;
    }
    // Two sockets, so that IPv4 clients do not appear as ::ffff:a.b.c.d.
    String plain = "bind " + addresses(machine.httpPort()) + "\n";
    return plain + "bind " + addresses(machine.httpsPort()) + tls;
  }

  private String addresses(int port) {
    return "0.0.0.0:" + port + (machine.ipv6() ? ",[::]:" + port + " v6only" : "");
  }
}
