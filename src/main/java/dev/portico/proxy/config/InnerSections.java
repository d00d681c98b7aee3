package dev.portico.proxy.config;

import dev.portico.routing.Filter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The sections that only HAProxy itself sends requests to. Like the relay's, their sockets pass
 * from each process to the next.
 */
final class InnerSections {
  /** An auth service that is silent for this long has failed. */
  private static final int SUBREQUEST_MILLIS = 10_000;

  // See subrequests.lua. A page that could not be fetched is told from one with the same status by
  // a header. The PROXY protocol carries a client's address only beside a destination of its
  // family.
  private static final String SUBREQUESTS =
      """
      frontend subrequests from clients
        bind @SOCKET@ mode 600
        timeout http-keep-alive 3s
        acl to_self req.fhdr(x-portico-to) -m str self
        http-request lua.await_serving unless { var(proc.serving) -m found }
        http-request set-var(txn.backend) req.fhdr(x-portico-to),map_str(rules.map,unavailable)
        http-request set-var(txn.backend) str(successor) if to_self
        http-request set-src req.fhdr(x-portico-client) if to_self
        http-request set-dst req.fhdr(x-portico-client) if to_self
        http-request set-var(sess.scheme) req.fhdr(x-portico-scheme) if to_self
        http-request set-var(sess.port) req.fhdr(x-portico-scheme),length,sub(4),iif(443,80) if to_self
        http-request set-var(txn.response_timeout) int(@MILLIS@)
        http-request del-header x-portico-to
        http-request del-header x-portico-client if to_self
        http-request del-header x-portico-scheme if to_self
        http-response set-var(txn.answered) bool(true)
        http-after-response set-header x-portico-failed true unless { var(txn.answered) -m found }
        use_backend %[var(txn.backend)]
      """;

  // A filter would slow every request of its backend, and HAProxy's own errors pass no response
  // rule.
  // So the few requests that need either go through HAProxy twice.
  private static final String SECOND_PASS =
      """
      backend to-second-pass from streams
        mode http
        http-reuse never
        option http-server-close
        option abortonclose
        timeout server 25h
        timeout tunnel 25h
        filter lua.body_limit
        http-error status 400 content-type text/plain string "The request is malformed, or its body is too large.\\n"
        http-after-response set-status 413 if { var(txn.too_large) -m found }
        server again @SOCKET@ send-proxy-v2 @TLVS@
      frontend second-pass from clients
        bind @SOCKET@ mode 600 accept-proxy
        http-request lua.await_serving unless { var(proc.serving) -m found }
      @VARIABLES@
        use_backend %[var(txn.route),field(2,|)]
      backend limits from streams
        stick-table type binary len 20 size 200k expire 10m store conn_cur,gpt(2)
      backend dropped from servers
        http-request reject
      """;

  private InnerSections() {}

  static String render(FrontendSettings settings) {
    // What the backends' own rules read.
    List<String> variables =
        Stream.concat(
                Stream.of(
                    "txn.route",
                    "txn.response_timeout",
                    "txn.tunnel_timeout",
                    "txn.hash",
                    "txn.cookie",
                    "txn.cookie_attributes",
                    RequestRules.client(settings)),
                Filter.FastCgi.NAMES.stream().map(name -> "txn.fcgi_" + name))
            .toList();
    StringBuilder tlvs = new StringBuilder();
    StringBuilder rules = new StringBuilder();
    for (int i = 0; i < variables.size(); i++) {
      int type = SuccessorRelay.FIRST_TLV + i;
      tlvs.append(" set-proxy-v2-tlv-fmt(" + type + ") %[var(" + variables.get(i) + ")]");
      rules.append(
          "  http-request set-var(" + variables.get(i) + ",ifnotempty) fc_pp_tlv(" + type + ")\n");
    }
    return SUBREQUESTS
            .replace("@SOCKET@", SuccessorRelay.socket("subrequests"))
            .replace("@MILLIS@", Integer.toString(SUBREQUEST_MILLIS))
        + SECOND_PASS
            .replace("@SOCKET@", SuccessorRelay.socket("second-pass"))
            .replace(" @TLVS@", tlvs)
            .replace("@VARIABLES@\n", rules)
        + Filter.FastCgi.NAMES.stream()
            .map(
                name ->
                    "  set-param "
                        + name
                        + " %[var(txn.fcgi_"
                        + name
                        + ")] if { var(txn.fcgi_"
                        + name
                        + ") -m found }\n")
            .collect(Collectors.joining("", "fcgi-app application\n  docroot /\n", ""));
  }
}
