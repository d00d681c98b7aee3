package dev.portico.proxy.config;

import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.api.Listener;
import dev.portico.routing.RouteFilters;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Renders haproxy.cfg. All that tenants contribute to it are the addresses and ports of endpoints,
 * the names that backends are verified for, and each {@link HealthCheckConfig}.
 *
 * @param listening false before there is anything to serve, and for the last process of a stopping
 *     pod
 */
public record ConfigFile(
    PodCapacity capacity, FrontendSettings frontend, BackendLayout layout, boolean listening) {
  public static final String NAME = "haproxy.cfg";

  /**
   * The environment variable with the path of the runtime API, which each process has its own of.
   */
  public static final String SOCKET_VARIABLE = "PORTICO_SOCKET";

  /** A request's line and headers must fit in this, less the room for the headers that we add. */
  static final int BUFFER_SIZE = 32 * 1024;

  /** A command of the runtime API and its payload must fit one buffer together. */
  static final int MAX_PAYLOAD = BUFFER_SIZE - 2048;

  /** The request is then answered as if it had offered none. */
  static final String DROP_UPGRADE =
      "http-request del-header ^(connection|upgrade|http2-settings)$ -m reg";

  /** As much as Linux lets TCP have in flight, so that HTTP/2 uploads are as fast as others. */
  private static final int HTTP2_WINDOW = 4 * 1024 * 1024;

  /** The ports that clients connect to. */
  public Set<Integer> ports() {
    return Stream.concat(
            Stream.of(capacity.httpPort(), capacity.httpsPort()),
            frontend.listeners().stream().map(Listener::targetPort))
        .collect(Collectors.toSet());
  }

  /** Takes the lines that each assigned backend has of its own. */
  String render(Map<BackendSlot, List<String>> assigned) {
    Map<String, BackendSlot> slots =
        assigned.keySet().stream().collect(Collectors.toMap(BackendSlot::name, slot -> slot));
    StringBuilder text = new StringBuilder(global(checkedServers(assigned)));
    text.append(backendDefaults());
    text.append(new FrontendSections(capacity, frontend, listening).render());
    for (BackendPool pool : BackendPool.values()) {
      for (int index = 0; index < layout.size(pool); index++) {
        BackendSlot spare = new BackendSlot(pool, index, Optional.empty());
        appendBackend(text, slots.getOrDefault(spare.name(), spare), assigned);
      }
    }

    return text.toString();
  }

  private static long checkedServers(Map<BackendSlot, List<String>> assigned) {
    return assigned.entrySet().stream()
        .filter(backend -> backend.getKey().check().isPresent())
        .flatMap(backend -> backend.getValue().stream())
        .filter(line -> line.startsWith("server "))
        .count();
  }

  private void appendBackend(
      StringBuilder text, BackendSlot slot, Map<BackendSlot, List<String>> assigned) {
    text.append("backend ")
        .append(slot.name())
        .append(" from ")
        .append(slot.pool().defaults())
        .append('\n');
    Stream.of(
            slot.pool().lines(RequestRules.client(frontend)),
            slot.check().map(HealthCheckConfig::lines).orElse(List.of()),
            assigned.getOrDefault(slot, List.of()))
        .flatMap(List::stream)
        .forEach(line -> text.append("  ").append(line).append('\n'));
  }

  // The limit on new connections ends with SuccessorRelay.SERVE.
  // An HTTP/2 client that breaks the protocol again and again, or never reconnects, is sent away.
  // HAProxy watches for a client that leaves only if the front end has abortonclose too.
  // HAProxy sets files aside only for the checks in this file. Pipes, which it never opens here,
  // hold two files each for those that are added live.
  private String global(long checkedServers) {
    return String.format(
        Locale.ROOT,
        """
        global
          expose-experimental-directives
          nbthread %d
          maxconn %d
          maxconnrate 1
          maxpipes %d
          no strict-limits
          noreuseport
          hard-stop-after 1h
          stats socket "${%s}" mode 600 level admin expose-fd listeners
          stats timeout 24h
          tune.bufsize %d
          tune.maxrewrite 4096
          tune.http.maxhdr 128
          tune.h2.initial-window-size %d
          tune.h2.fe.glitches-threshold 1000
          tune.h2.fe.max-total-streams 100000
          %s
          ssl-load-extra-files none
          ssl-default-bind-options ssl-min-ver %s
          ssl-default-bind-ciphers ECDHE+AESGCM:ECDHE+CHACHA20

        defaults clients
          mode http
          option idle-close-on-response
          option abortonclose
          timeout http-request 30s
          timeout http-keep-alive 75s
          timeout client 5m
          timeout client-fin 30s

        """,
        capacity.threads(),
        capacity.files().connections(),
        Math.max(0, capacity.files().checks() - checkedServers) / 2,
        SOCKET_VARIABLE,
        BUFFER_SIZE,
        HTTP2_WINDOW,
        LuaScripts.FILES.stream()
            .map(file -> "lua-load-per-thread " + file)
            .collect(Collectors.joining("\n  ")),
        frontend.minTlsVersion() == TlsVersion.TLS_1_3 ? "TLSv1.3" : "TLSv1.2");
  }

  // A client's first request gets a new connection, which no backend closes for being idle. An
  // upgrade to h2c or TLS would open a tunnel past every rule.
  private static String backendDefaults() {
    return String.format(
        Locale.ROOT,
        """

        defaults streams
          mode tcp
          balance roundrobin
          retries 3
          option redispatch 1
          timeout connect 2s
          timeout client 1h
          timeout server 1h
          timeout client-fin 30s
        defaults servers
          mode http
          balance roundrobin
          http-reuse safe
          retries 3
          retry-on conn-failure empty-response
          option redispatch 1
          option abortonclose
          timeout connect 2s
          timeout server %dms
          timeout tunnel %dms
          http-request set-timeout server var(txn.response_timeout)
          http-request set-timeout tunnel var(txn.tunnel_timeout)
          http-request disable-l7-retry if { http_first_req } || !METH_GET !METH_OPTIONS
          %s if { req.hdr(upgrade) -m beg -i h2 tls } || { req.hdr(http2-settings) -m found }

        backend %s from servers
          http-request return status 404 content-type text/plain string "No route matches.\\n"

        backend %s from servers

        backend %s from servers

        """,
        RouteFilters.DEFAULT_RESPONSE_TIMEOUT.toMillis(),
        RouteFilters.DEFAULT_TUNNEL_TIMEOUT.toMillis(),
        DROP_UPGRADE,
        BackendAssignments.NOT_FOUND,
        BackendAssignments.UNAVAILABLE,
        BackendAssignments.CLOSED);
  }
}
