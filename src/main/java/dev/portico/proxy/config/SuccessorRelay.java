package dev.portico.proxy.config;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The way from a replaced process to the one that serves. A replaced process gets no more changes,
 * so it routes nothing itself: it hands on whatever still arrives on its connections, with the
 * client's address and what TLS has said. Each process inherits the relay's sockets with the
 * others.
 */
public final class SuccessorRelay {
  /** The environment variable with the directory of the sockets. */
  public static final String DIRECTORY_VARIABLE = "PORTICO_RUN";

  /**
   * Until this, a new process leaves connections to its predecessor: it accepts one a second, the
   * least that HAProxy allows, and holds that one's requests.
   */
  public static final List<RuntimeCommand> SERVE =
      List.of(
          RuntimeCommand.of("experimental-mode on"),
          RuntimeCommand.of("set var proc.serving int(1)"),
          RuntimeCommand.of("set rate-limit connections global 0"));

  public static final List<RuntimeCommand> HAND_ON =
      List.of(
          RuntimeCommand.of("experimental-mode on"),
          RuntimeCommand.of("set var proc.serving int(0)"));

  /** No listener's name has an underscore. */
  private static final String BIND_NAME = "_relay";

  /** The session's variables that travel along, each with its value where that is not yet set. */
  private static final List<Map.Entry<String, String>> VARIABLES =
      List.of(
          Map.entry("scheme", ""),
          Map.entry("port", ""),
          Map.entry("listener", ""),
          Map.entry("tls_version", "%[ssl_fc_protocol]"),
          Map.entry("sni", "%[ssl_fc_sni]"),
          Map.entry("certificate", "%[ssl_c_der,base64]"),
          Map.entry("chain", "%[ssl_c_chain_der,base64]"));

  /** The first type that the PROXY protocol leaves to applications. */
  static final int FIRST_TLV = 0xE0;

  private SuccessorRelay() {}

  static String bind(String frontend) {
    return "bind " + socket(frontend) + " name " + BIND_NAME + " mode 600 accept-proxy\n";
  }

  /** To follow the main front end's other rules for a session. */
  static String sessionRules() {
    return IntStream.range(0, VARIABLES.size())
        .mapToObj(
            i ->
                String.format(
                    Locale.ROOT,
                    "tcp-request session set-var(sess.%s,ifnotempty) fc_pp_tlv(%d) if { so_name -m"
                        + " str %s }\n",
                    VARIABLES.get(i).getKey(),
                    FIRST_TLV + i,
                    BIND_NAME))
        .collect(Collectors.joining());
  }

  /** Each request keeps its version of HTTP. The successor logs it, and has the real timeouts. */
  static String httpBackend(String frontend) {
    String server =
        socket(frontend)
            + " send-proxy-v2"
            + IntStream.range(0, VARIABLES.size())
                .mapToObj(
                    i ->
                        String.format(
                            Locale.ROOT,
                            " set-proxy-v2-tlv-fmt(%d) %%[var(sess.%s)]%s",
                            FIRST_TLV + i,
                            VARIABLES.get(i).getKey(),
                            VARIABLES.get(i).getValue()))
                .collect(Collectors.joining());
    return String.format(
        Locale.ROOT,
        """
        backend %s from streams
          mode http
          http-reuse never
          option http-server-close
          option abortonclose
          timeout server 25h
          timeout tunnel 25h
          http-request set-log-level silent
          use-server h2 if { fc_http_major 2 }
          server h1 %s
          server h2 %s proto h2 ws h1 weight 0
        """,
        BackendAssignments.SUCCESSOR,
        server,
        server);
  }

  static String streamBackend(String frontend) {
    return streamBackendTo(BackendAssignments.SUCCESSOR + "-" + frontend, frontend);
  }

  /** The front end behind it has the real timeouts. */
  static String streamBackendTo(String name, String socket) {
    return String.format(
        Locale.ROOT,
        """
        backend %s from streams
          tcp-request content set-log-level silent
          timeout tunnel 25h
          server tcp %s send-proxy-v2
        """,
        name,
        socket(socket));
  }

  static String socket(String frontend) {
    return "\"unix@${" + DIRECTORY_VARIABLE + "}/" + frontend + "\"";
  }
}
