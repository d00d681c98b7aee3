package dev.portico.proxy.config;

import dev.portico.api.Listener;

/** Renders the front ends: one for all HTTP listeners, and one for each that carries streams. */
record FrontendSections(PodCapacity capacity, FrontendSettings settings, boolean listening) {
  private static final String MAIN = "main";

  /** A client's certificate is judged for each request, by the route's own authorities. */
  private static final String TLS =
      " ssl crt-list " + CrtList.FILE + " alpn h2,http/1.1 ca-ignore-err all crt-ignore-err all";

  /** Where the connections go that the listener https does not pass through. */
  private static final String TERMINATION = "tls-termination";

  /** For a TLS client's hello, and for a new process to be given the latest changes. */
  private static final String INSPECT_DELAY = "tcp-request inspect-delay 30s\n";

  // The first rule waits until the client's hello is complete.
  private static final String BY_SERVER_NAME =
      """
      tcp-request content set-var(txn.host) 'req.ssl_sni,lower,regsub("[.]$","")' if { req.ssl_sni -m found }
      tcp-request content reject unless { req.ssl_hello_type 1 }
      tcp-request content set-var(txn.address) 'src,ipmask(32,128),hex,regsub("^0{20}F{4}","")'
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
    text.append(SuccessorRelay.httpBackend(MAIN)).append(InnerSections.render(settings));
    if (settings.tlsPassthrough()) {
      text.append(passthrough());
    }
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

  /** Each connection that it ends counts twice, so it takes only half of them. */
  private String passthrough() {
    String name = MAIN + "-" + Listener.HTTPS;
    String rules =
        SuccessorRelay.bind(name)
            + (listening ? bind(capacity.httpsPort()) + "\n" : "")
            + "maxconn "
            + capacity.files().connections() / 2
            + "\n"
            + (settings.accessLog() ? STREAM_LOG : "")
            + RequestRules.proxyProtocol(settings)
            + INSPECT_DELAY
            + BY_SERVER_NAME
            + "tcp-request content lua.stream "
            + Listener.HTTPS
            + "\n"
            + "tcp-request content reject if { var(txn.route) -m found } !{"
            + " var(txn.route),field(2,|) -m reg '^(stream-|successor-)' }\n"
            + "use_backend %[var(txn.route),field(2,|)] if { var(txn.route) -m found }\n"
            + "default_backend "
            + TERMINATION
            + "\n";
    return "frontend "
        + name
        + " from streams\n"
        + rules.indent(2)
        + SuccessorRelay.streamBackend(name)
        + SuccessorRelay.streamBackendTo(TERMINATION, TERMINATION);
  }

  private String binds() {
    // Without any TLS listener, the list of certificates would not be loaded.
    String inner =
        "bind " + SuccessorRelay.socket(TERMINATION) + " mode 600 accept-proxy" + TLS + "\n";
    if (!listening) {
      return inner;
    }
    StringBuilder binds =
        new StringBuilder(
            bind(capacity.httpPort())
                + "\n"
                + (settings.tlsPassthrough() ? inner : bind(capacity.httpsPort()) + TLS + "\n"));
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
