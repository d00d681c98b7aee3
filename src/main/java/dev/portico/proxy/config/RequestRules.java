package dev.portico.proxy.config;

import dev.portico.api.Listener;
import dev.portico.routing.Host;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestPath;
import dev.portico.routing.RouteFilters;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The front end's rules. Their number does not grow with the routes, and the common request, with a
 * known host, a tidy path and no policy, leaves them after one lookup.
 */
final class RequestRules {
  static final String TRUSTED_FILE = "trusted.acl";

  /** HAProxy has no loops, so the walk back through X-Forwarded-For is unrolled this far. */
  private static final int MAX_PROXY_HOPS = 6;

  private static final String ACCESS_LOG =
      """
      log stdout len 4096 format raw local0
      option dontlognull
      log-format '%tr client=%[var(@CLIENT@)] host=%{+Q,+E}[var(txn.authority)] method=%HM \
      path=%{+Q,+E}HPO version=%HV status=%ST bytes=%B ms=%Ta \
      service=%[var(txn.route),field(3,|)] endpoint=%si:%sp retries=%rc end=%ts'
      """;

  private static final String PEER =
      """
      acl https req.hdr(x-forwarded-proto,-1) -m str -i https
      tcp-request session set-var-fmt(sess.peer) %[src]
      tcp-request session set-var(sess.scheme) ssl_fc,iif(https,http)
      tcp-request session set-var(sess.port) ssl_fc,iif(443,80)
      """;

  /** Only around a reload. It comes first, so that a request is handed on as it was sent. */
  private static final String HANDOVER =
      """
      http-request lua.handover unless { var(proc.serving) -m bool }
      http-request deny status 503 unless { var(proc.serving) -m found }
      """;

  private static final String HEADERS_TRUSTING_NOBODY =
      """
      http-request del-header x-forwarded- -m beg
      http-request del-header forwarded
      http-request set-header x-real-ip %[var(sess.peer)]
      http-request add-header x-forwarded-for %[var(sess.peer)]
      http-request add-header x-forwarded-proto %[var(sess.scheme)]
      http-request add-header x-forwarded-port %[var(sess.port)]
      http-request add-header x-forwarded-host %[req.fhdr(host)]
      """;

  // A hop is read as text, so one that is no address ends the walk and matches no source range.
  private static final String HEADERS_TRUSTING_PROXIES =
      """
      tcp-request session set-var(sess.trusted) bool(true) if { src -f trusted.acl }
      acl trusted var(sess.trusted) -m found
      acl client_is_proxy var(txn.client) -m ip -f trusted.acl
      acl port_given var(txn.port) -m found
      http-request del-header x-forwarded- -m beg unless trusted
      http-request del-header forwarded unless trusted
      http-request set-var(txn.client) var(sess.peer)
      @HOPS@
      http-request set-header x-real-ip %[var(txn.client)] \
      unless trusted !{ req.fhdr(x-forwarded-for) -m found } { req.fhdr(x-real-ip) -m found }
      http-request set-header x-forwarded-for '%[req.fhdr(x-forwarded-for)], %[var(sess.peer)]' \
      if { req.fhdr_cnt(x-forwarded-for) eq 1 }
      http-request add-header x-forwarded-for %[var(sess.peer)] \
      unless { req.fhdr_cnt(x-forwarded-for) eq 1 }
      http-request add-header x-forwarded-proto %[var(sess.scheme)] \
      unless { req.fhdr(x-forwarded-proto) -m found }
      http-request add-header x-forwarded-host %[req.fhdr(host)] \
      unless { req.fhdr(x-forwarded-host) -m found }
      http-request set-var(txn.port) req.fhdr(x-forwarded-port)
      http-request add-header x-forwarded-port 443 if !port_given https
      http-request add-header x-forwarded-port 80 if !port_given !https
      """;

  private static final String HOP =
      "http-request set-var(txn.client) req.hdr(x-forwarded-for,-@N@) if @WHEN@";

  // Encoding makes a Host such as "a.example/public" or "*.example" miss every key.
  private static final String SHORT_CUT =
      """
      acl untidy_path path -m sub % // /.
      acl plain_route var(txn.route) -m beg plain|
      http-request set-var(txn.path) path
      http-request set-var(txn.route) \
      req.fhdr(host),url_enc,concat(,txn.path,?),map_beg(routes.map) unless untidy_path
      @FURTHER_LISTENERS@
      http-request allow if plain_route
      """;

  // Rules without protections need none of the front end's own. A script cannot be run on the
  // response until that on the request has ended, so it is a rule here that asks for it.
  private static final String OPEN_RULES =
      """
      acl answered var(txn.respond) -m str answer
      http-request lua.route @CLIENT@ if { var(txn.route) -m beg rulesopen| }
      http-request set-var(txn.respond) var(txn.changes)
      http-request allow if plain_route !answered
      """;

  /** A route that needs no script is one for the listeners http and https. */
  private static final String ON_FURTHER_LISTENER =
      """
      http-request set-var(txn.route) str(@DEFAULT@),map_beg(routes.map) \
      if { var(sess.listener) -m found } { var(txn.route) -m beg plain| policy| }
      """;

  // The path is normalised only to be matched. The query is set aside because the normalisers
  // would change its escapes too, and a bare % is refused because /%%36%31 would decode to /%61.
  private static final String NORMALISATION =
      """
      acl routed var(txn.route) -m found
      acl tidying var(txn.query) -m found
      http-request deny status 400 unless { path -m beg / }
      http-request deny status 400 if !routed { url -m reg '^[^/]*//[^/]*[?]' } !{ url -m beg / }
      http-request set-var(txn.query) 'pathq,regsub("^[^?]*","")' if !routed untidy_path
      http-request set-var(txn.sent) path if tidying
      http-request set-pathq %[path] if tidying
      http-request normalize-uri percent-to-uppercase strict if tidying
      http-request normalize-uri percent-decode-unreserved strict if tidying
      http-request normalize-uri path-merge-slashes if tidying
      http-request normalize-uri path-strip-dot if tidying
      http-request normalize-uri path-strip-dotdot full if tidying
      http-request set-var(txn.path) path if tidying
      http-request set-pathq %[var(txn.sent)]%[var(txn.query)] if tidying
      http-request set-path %[path,lua.resolve_dots] if tidying { path -m reg -i '/([.]|%2e){1,2}(/|$)' }
      """;

  private static final String LOOKUP =
      """
      http-request set-header x-forwarded-port %[req.fhdr(host),field(-1,:)] \
      if !routed !{ var(txn.port) -m found } { req.fhdr(host) -m reg ':[0-9]{1,5}$' }
      http-request set-var(txn.host) 'req.fhdr(host),lower,regsub("[.]?(:[0-9]*)?$","")' if !routed
      acl dns_name var(txn.host) -m reg '^(?=.{1,253}$)@LABEL@([.]@LABEL@)*$'
      acl under_wildcard var(txn.host) -m reg '^@ANY_LABEL@([.]@LABEL@)+$'
      acl pinned var(txn.host) -m reg -f pinned.acl
      http-request set-var(txn.route) \
      var(txn.host),concat(,txn.path,?),map_beg(routes.map) if !routed dns_name
      http-request set-var(txn.route) \
      'var(txn.host),regsub("^[^.]*","*"),concat(,txn.path,?),map_beg(routes.map)' \
      if !routed under_wildcard
      http-request set-var(txn.route) \
      str(*),concat(,txn.path,?),map_beg(routes.map) if !routed !pinned
      http-request set-var(txn.route) str(@DEFAULT@),map_beg(routes.map) if !routed
      @LOOKED_UP@
      http-request allow if plain_route !answered
      """;

  // The fields are those of RouteValue. The script swaps in the value of the rule that takes the
  // request, or of any route that refuses it under another reading of its path.
  private static final String SCRIPT =
      """
      acl ambiguous var(txn.sent) -m reg '@AMBIGUOUS@'
      acl restricted var(txn.route),field(5,|) -m len gt 1
      acl rereading var(txn.reread) -m len gt 0
      acl limited var(txn.limit) -m found
      acl unresolved var(txn.route) -m beg rules
      acl acme var(txn.challenge_path) -m found
      http-request set-var(txn.sent) var(txn.path) unless tidying
      http-request set-var(txn.challenge_path) bool(true) if { var(txn.sent) -m beg @ACME@ } !ambiguous
      http-request set-var(txn.reread) var(txn.route),field(11,|) if !{ var(txn.route),field(11,|) -m str -- - } ambiguous
      http-request set-var(txn.address) \
      'var(@CLIENT@),ipmask(32,128),hex,regsub("^0{20}F{4}","")' if restricted || rereading
      http-request lua.route @CLIENT@ if unresolved || rereading
      http-request track-sc0 var(txn.limit),sha1 table limits if limited
      http-request lua.count if limited
      http-request sc-set-gpt(0,0) var(txn.due1) if { var(txn.due1) -m found }
      http-request sc-set-gpt(1,0) var(txn.due2) if { var(txn.due2) -m found }
      http-request lua.admit if limited
      http-request deny status 503 if unresolved || rereading
      http-request set-var(txn.respond) var(txn.changes)
      """;

  // The rewrite strips a prefix of any length by matching "prefix?path" against a back-reference,
  // which needs no script.
  private static final String POLICY =
      """
      acl challenge_rule var(txn.route),field(10,|) -m str challenge
      acl body_limited var(txn.body_limit) -m int gt 0
      acl rewritten var(txn.route),field(8,|) -m beg /
      http-request set-var(txn.hsts) var(txn.route),field(13,|),url_dec if { var(txn.route),field(13,|) -m len gt 1 } https
      http-request use-service lua.answer if answered
      http-request set-var(txn.exempt) bool(true) if acme challenge_rule
      http-request set-var(txn.digits) var(txn.address),length if restricted
      http-request deny status 403 if restricted !{ var(txn.exempt) -m found } \
      !{ var(txn.route),field(5,|),concat(/,txn.digits,/),concat(,txn.address),\
      map_beg(ranges.map) -m found }
      http-request deny status 403 if { var(txn.route),field(4,|) -m str REFUSE } !https !acme
      http-request set-pathq '%[pathq,regsub("(?<=.)/$","")]' if { var(txn.route),field(16,|) -m str slash } !https !acme
      @REDIRECTS@
      http-request set-var(txn.body_limit) var(txn.route),field(15,|),add(0) if !{ var(txn.route),field(15,|) -m str -- - }
      http-request deny status 413 if body_limited { req.hdr_val(content-length),sub(txn.body_limit) gt 0 }
      http-request set-var(txn.response_timeout) var(txn.route),field(6,|),add(0)
      http-request set-var(txn.tunnel_timeout) var(txn.route),field(7,|),add(0)
      http-request deny status 400 if rewritten { var(txn.path) -m reg '@CLIMBS@' }
      http-request set-path '%[var(txn.route),field(9,|)]\
      %[var(txn.route),field(8,|),concat(?,txn.path),regsub("^([^?]*)[?](?:\\g1)","")]' if rewritten
      @HTTP2@
      http-request set-var-fmt(txn.route) grpc|%[var(txn.route),field(12,|)]|%[var(txn.route),field(3,|)] \
      if { var(txn.route),field(12,|) -m len gt 1 } { req.fhdr(content-type) -m reg '^application/grpc($|[+;])' }
      @SECOND_PASS@
      use_backend %[var(txn.route),field(2,|)]
      http-after-response set-header strict-transport-security %[var(txn.hsts)] if { var(txn.hsts) -m found }
      http-after-response lua.finish_response if { var(txn.respond) -m found }
      """;

  // HAProxy sends :authority and :scheme only for an absolute URI, and a Host that is no authority
  // would change that URI's path. HTTP/2 has no upgrades, and WebSockets go over HTTP/1.1.
  private static final String HTTP2 =
      """
      acl http2_backend var(txn.route),field(14,|) -m beg http
      acl websocket req.hdr(upgrade) -m str -i websocket
      http-request set-var(txn.grpc) bool(true) if http2_backend { req.fhdr(content-type) -m reg '^application/grpc($|[+;])' }
      acl authority req.fhdr(host) -m reg '^[][:alnum:]_.~:[-]+$'
      @DROP_UPGRADE@ if http2_backend !websocket
      http-request set-uri %[var(txn.route),field(14,|)]://%[req.fhdr(host)]%[pathq] \
      if http2_backend authority !websocket
      """;

  // Over HTTP/2, only the arrival of data tells that a body of unknown length follows. The second
  // pass speaks HTTP/1.1, which gRPC does not survive. An action on the response must have ended
  // before another runs, also when the client leaves meanwhile.
  private static final String SECOND_PASS =
      """
      acl grpc var(txn.grpc) -m found
      acl intercepted var(txn.intercept) -m found
      acl unmeasured req.hdr_cnt(content-length) eq 0
      http-request wait-for-body time 60s if { var(txn.mirror) -m int gt 0 }
      http-request lua.mirror if { var(txn.mirror) -m found }
      http-request wait-for-body time 60s at-least 1 if body_limited { fc_http_major 2 } unmeasured !grpc !websocket
      use_backend to-second-pass if body_limited unmeasured !grpc { req.body_len gt 0 } || \
      body_limited { req.hdr_cnt(transfer-encoding) gt 0 } || { var(txn.intercept) -m str own } !grpc
      http-response allow unless intercepted
      http-response unset-var(txn.respond)
      http-response lua.error_page
      http-response set-var(txn.respond) str(headers)
      """;

  /**
   * What ingress-nginx gives every backend. The first rules come before the forwarding headers are
   * set.
   */
  private static final String NGINX_ORIGINALS =
      """
      http-request del-header x-original-forwarded- -m beg
      http-request add-header x-original-forwarded-for %[req.fhdr(x-forwarded-for)] if { req.fhdr(x-forwarded-for) -m found }
      http-request add-header x-original-forwarded-host %[req.fhdr(x-forwarded-host)] if { req.fhdr(x-forwarded-host) -m found }
      http-request set-var(txn.sent_proto) req.fhdr(x-forwarded-proto)
      http-request del-header proxy
      """;

  private static final String NGINX_HEADERS =
      """
      http-request del-header ssl-client- -m beg unless { var(sess.trusted) -m found }
      http-request set-header x-forwarded-scheme %[req.hdr(x-forwarded-proto,-1)]
      http-request set-header x-scheme %[req.hdr(x-forwarded-proto,-1)]
      http-request add-header x-request-id '%[uuid,regsub("-","",g)]' unless { req.fhdr(x-request-id) -m found }
      """;

  private static final String REDIRECT =
"""
http-request redirect code @CODE@ \
location 'https://%[req.fhdr(host),regsub(":[0-9]*$","")]%[pathq]' \
if { var(txn.route),field(4,|) -m str @CODE@ } !https !acme
""";

  private RequestRules() {}

  /** The variable that holds the client's address. */
  static String client(FrontendSettings settings) {
    return settings.trustedProxies().isEmpty() ? "sess.peer" : "txn.client";
  }

  static String proxyProtocol(FrontendSettings settings) {
    return settings.proxyProtocol() && !settings.trustedProxies().isEmpty()
        ? "tcp-request connection expect-proxy layer4 if { src -f trusted.acl }\n"
        : "";
  }

  static String render(FrontendSettings settings) {
    StringBuilder rules = new StringBuilder(settings.accessLog() ? ACCESS_LOG : "");
    rules.append(proxyProtocol(settings)).append(PEER);
    for (Listener listener : settings.furtherHttpListeners()) {
      String there = " if { so_name -m str " + listener.name() + " }\n";
      rules.append(
          "tcp-request session set-var(sess.listener) str(" + listener.name() + ")" + there);
      rules.append("tcp-request session set-var(sess.port) str(" + listener.port() + ")" + there);
    }
    rules.append(SuccessorRelay.sessionRules()).append(HANDOVER);
    settings
        .ingressNginx()
        .ifPresent(
            nginx ->
                rules
                    .append(NGINX_ORIGINALS)
                    .append(
                        nginx.underscoresInHeaders() ? "" : "http-request del-header _ -m sub\n"));
    rules.append(
        settings.trustedProxies().isEmpty() ? HEADERS_TRUSTING_NOBODY : HEADERS_TRUSTING_PROXIES);
    settings.ingressNginx().ifPresent(unused -> rules.append(NGINX_HEADERS));
    if (settings.accessLog()) {
      rules.append("http-request set-var(txn.authority) req.fhdr(host)\n");
    }
    String further = settings.furtherHttpListeners().isEmpty() ? "" : ON_FURTHER_LISTENER;
    return (rules + SHORT_CUT + OPEN_RULES + NORMALISATION + LOOKUP + SCRIPT + POLICY)
        .replace("@FURTHER_LISTENERS@\n", further)
        .replace(
            "@LOOKED_UP@\n", further.replace("policy| }", "policy| } { var(txn.host) -m found }"))
        .replace("@HTTP2@\n", HTTP2)
        .replace("@SECOND_PASS@\n", SECOND_PASS)
        .replace("@DROP_UPGRADE@", ConfigFile.DROP_UPGRADE)
        .replace("@CLIENT@", client(settings))
        .replace(
            "@REDIRECTS@\n",
            RouteFilters.REDIRECT_CODES.stream()
                .map(code -> REDIRECT.replace("@CODE@", code.toString()))
                .collect(Collectors.joining()))
        .replace("@HOPS@", hops())
        .replace("@LABEL@", "[a-z0-9]([-a-z0-9]*[a-z0-9])?")
        .replace("@ANY_LABEL@", Host.ANY_LABEL)
        .replace("@AMBIGUOUS@", RequestPath.AMBIGUOUS)
        .replace("@CLIMBS@", PathRewrite.CLIMBS.pattern())
        .replace("@DEFAULT@", RouteMap.DEFAULT_KEY)
        .replace("@ACME@", RouteFilters.ACME_CHALLENGES);
  }

  private static String hops() {
    return IntStream.rangeClosed(1, MAX_PROXY_HOPS)
        .mapToObj(
            hop ->
                HOP.replace("@N@", Integer.toString(hop))
                    .replace("@WHEN@", hop == 1 ? "trusted" : "trusted client_is_proxy"))
        .collect(Collectors.joining("\n"));
  }
}
