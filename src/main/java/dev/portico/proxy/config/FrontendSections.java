package dev.portico.proxy.config;

import dev.portico.api.Listener;

/** Renders the front ends: one for all HTTP listeners, and one for each that carries streams. */
record FrontendSections(PodCapacity capacity, FrontendSettings settings, boolean listening) {
  private static final String MAIN = "main";
  private static final String TLS = " ssl crt-list " + CrtList.FILE + " alpn h2,http/1.1";

  /** For a TLS client's hello, and for a new process to be given the latest changes. */
  private static final String INSPECT_DELAY = "tcp-request inspect-delay 30s\n";

  // The first rule waits until the client's hello is complete.
  private static final String BY_SERVER_NAME =
      """
      tcp-request content set-var(txn.host) 'req.ssl_sni,lower,regsub("[.]$","")' if { req.ssl_sni -m found }
      tcp-request content reject unless { req.ssl_hello_type 1 }
      tcp-request content set-var(txn.pinned) bool(true) if { var(txn.host) -m reg -f pinned.acl }
      """;

  private static final String STREAM_LOG =
      """
      log stdout len 4096 format raw local0
      log-format '%t client=%ci listener=%f host=%{+Q,+E}[var(txn.host)] bytes=%B ms=%Tt \
      service=%[var(txn.route),field(3,|)] endpoint=%si:%sp retries=%rc end=%ts'
      """;

  /** The main one comes first, where its statistics are looked for. */
  String render() {
    StringBuilder text = new StringBuilder("frontend " + MAIN + " from clients\n");
    text.append((binds() + SuccessorRelay.bind(MAIN) + RequestRules.render(settings)).indent(2));
    text.append(SuccessorRelay.httpBackend(MAIN));
    for (Listener listener : settings.listeners()) {
      if (listener.carriesStreams()) {
        String name = MAIN + "-" + listener.name();
        text.append("frontend " + name + " from streams\n");
        text.append((SuccessorRelay.bind(name) + stream(listener)).indent(2));
        text.append(SuccessorRelay.streamBackend(name));
      }
    }
    return text.toString();
  }

  private String binds() {
    if (!listening) {
      return "bind \"${" + ConfigFile.SOCKET_VARIABLE + "}.tls\" mode 600" + TLS + "\n";
    }
    StringBuilder binds =
        new StringBuilder(
            bind(capacity.httpPort()) + "\n" + bind(capacity.httpsPort()) + TLS + "\n");
    settings
        .furtherHttpListeners()
        .forEach(
            listener ->
                binds.append(
                    bind(listener.targetPort())
                        + " name "
                        + listener.name()
                        + (listener.protocol() == Listener.Type.HTTPS ? TLS : "")
                        + "\n"));
    return binds.toString();
  }

  private String stream(Listener listener) {
    return (listening ? bind(listener.targetPort()) + "\n" : "")
        + (settings.accessLog() ? STREAM_LOG : "")
        + RequestRules.proxyProtocol(settings)
        + INSPECT_DELAY
        + (listener.protocol() == Listener.Type.TLS ? BY_SERVER_NAME : "")
        + "tcp-request content lua.stream "
        + listener.name()
        + "\n"
        + "tcp-request content reject unless { var(txn.route),field(2,|) -m reg"
        + " '^(stream-|successor-)' }\n"
        + "use_backend %[var(txn.route),field(2,|)]\n";
  }

  /** Two sockets, so that IPv4 clients do not appear as ::ffff:a.b.c.d. */
  private String bind(int port) {
    return "bind 0.0.0.0:" + port + (capacity.ipv6() ? ",[::]:" + port + " v6only" : "");
  }
}
