package dev.portico.dataplane.haproxy.plan;

import dev.portico.routing.Policy;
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
      http-request allow if plain_route
      """;

  // The backend gets the path that was matched. The query is set aside because the normalisers
  // would change its escapes too, and a bare % is refused because /%%36%31 would decode to /%61.
  private static final String NORMALISATION =
      """
      acl routed var(txn.route) -m found
      acl tidying var(txn.query) -m found
      http-request deny status 400 unless { path -m beg / }
      http-request deny status 400 if !routed { url -m reg '^[^/]*//[^/]*[?]' } !{ url -m beg / }
      http-request set-var(txn.query) 'pathq,regsub("^[^?]*","")' if !routed untidy_path
      http-request set-pathq %[path] if tidying
      http-request normalize-uri percent-to-uppercase strict if tidying
      http-request normalize-uri percent-decode-unreserved strict if tidying
      http-request normalize-uri path-merge-slashes if tidying
      http-request normalize-uri path-strip-dot if tidying
      http-request normalize-uri path-strip-dotdot full if tidying
      http-request set-var(txn.path) path if tidying
      http-request set-pathq %[path]%[var(txn.query)] if tidying
      """;

  private static final String LOOKUP =
      """
      http-request set-header x-forwarded-port %[req.fhdr(host),field(-1,:)] \
      if !routed !{ var(txn.port) -m found } { req.fhdr(host) -m reg ':[0-9]{1,5}$' }
      http-request set-var(txn.host) 'req.fhdr(host),lower,regsub("[.]?(:[0-9]*)?$","")' if !routed
      acl dns_name var(txn.host) -m reg '^(?=.{1,253}$)@LABEL@([.]@LABEL@)*$'
      http-request set-var(txn.route) \
      var(txn.host),concat(,txn.path,?),map_beg(routes.map) if !routed dns_name
      http-request set-var(txn.route) \
      'var(txn.host),regsub("^[^.]*","*"),concat(,txn.path,?),map_beg(routes.map)' \
      if !routed dns_name
      http-request set-var(txn.route) str(*),concat(,txn.path,?),map_beg(routes.map) if !routed
      http-request set-var(txn.route) str(@DEFAULT@),map_beg(routes.map) if !routed
      http-request allow if plain_route
      """;

  // The fields are those of Action.value. The rewrite strips a prefix of any length by matching
  // "prefix?path" against a back-reference, since 2.6 cannot cut a string at a variable offset.
  private static final String POLICY =
      """
      acl restricted var(txn.route),field(5,|) -m len gt 1
      acl acme var(txn.path) -m beg @ACME@
      acl rewritten var(txn.route),field(8,|) -m beg /
      http-request set-var(txn.address) \
      'var(@CLIENT@),ipmask(32,128),hex,regsub("^0{20}F{4}","")' if restricted
      http-request set-var(txn.digits) var(txn.address),length if restricted
      http-request deny status 403 if restricted \
      !{ var(txn.route),field(5,|),concat(/,txn.digits,/),concat(,txn.address),\
      map_beg(ranges.map) -m found }
      http-request deny status 403 if { var(txn.route),field(4,|) -m str REFUSE } !https !acme
      @REDIRECTS@
      http-request set-var(txn.response_timeout) var(txn.route),field(6,|),add(0)
      http-request set-var(txn.tunnel_timeout) var(txn.route),field(7,|),add(0)
      http-request set-path '%[var(txn.route),field(9,|)]\
      %[var(txn.route),field(8,|),concat(?,txn.path),regsub("^([^?]*)[?](?:\\g1)","")]' if rewritten
      use_backend %[var(txn.route),field(2,|)]
      """;

  private static final String REDIRECT =
"""
http-request redirect code @CODE@ \
location 'https://%[req.fhdr(host),regsub(":[0-9]*$","")]%[pathq]' \
if { var(txn.route),field(4,|) -m str @CODE@ } !https !acme
""";

  private RequestRules() {}

  /** The variable that holds the client's address. */
  static String client(FrontEnd settings) {
    return settings.trustedProxies().isEmpty() ? "sess.peer" : "txn.client";
  }

  static String render(FrontEnd settings) {
    boolean trusting = !settings.trustedProxies().isEmpty();
    StringBuilder rules = new StringBuilder(settings.accessLog() ? ACCESS_LOG : "");
    if (trusting && settings.proxyProtocol()) {
      rules.append("tcp-request connection expect-proxy layer4 if { src -f trusted.acl }\n");
    }
    rules.append(PEER).append(trusting ? HEADERS_TRUSTING_PROXIES : HEADERS_TRUSTING_NOBODY);
    if (settings.accessLog()) {
      rules.append("http-request set-var(txn.authority) req.fhdr(host)\n");
    }
    return (rules + SHORT_CUT + NORMALISATION + LOOKUP + POLICY)
        .replace("@CLIENT@", client(settings))
        .replace(
            "@REDIRECTS@\n",
            Policy.REDIRECT_CODES.stream()
                .map(code -> REDIRECT.replace("@CODE@", code.toString()))
                .collect(Collectors.joining()))
        .replace("@HOPS@", hops())
        .replace("@LABEL@", "[a-z0-9]([-a-z0-9]*[a-z0-9])?")
        .replace("@DEFAULT@", RouteMap.DEFAULT_KEY)
        .replace("@ACME@", Policy.ACME_CHALLENGES);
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
