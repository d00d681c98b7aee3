package dev.portico.dataplane.haproxy.plan;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.api.HealthCheck;
import dev.portico.routing.ActiveCheck;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Profile;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The part of a profile that HAProxy takes only from its configuration file. A target that has any
 * gets a backend made for it, at the price of a reload.
 */
public record Tailoring(
    Optional<Profile.Stickiness> stickiness,
    List<CustomHeader> requestHeaders,
    List<CustomHeader> responseHeaders,
    Optional<ActiveCheck> check) {
  static final Tailoring NONE = of(Profile.NONE);

  /** A variable that is never set, since HAProxy refuses an empty argument. */
  private static final String NOTHING = "var(txn.nothing)";

  static Tailoring of(Profile profile) {
    return new Tailoring(
        profile.stickiness(), profile.requestHeaders(), profile.responseHeaders(), profile.check());
  }

  boolean hashesAddress() {
    return stickiness.filter(Profile.ByAddress.class::isInstance).isPresent();
  }

  boolean setsCookie() {
    return stickiness.filter(Profile.ByCookie.class::isInstance).isPresent();
  }

  /** For the backend's section. The variable holds the client's address. */
  List<String> lines(String clientVariable) {
    List<String> lines = new ArrayList<>();
    stickiness.ifPresent(
        kind ->
            lines.addAll(
                kind instanceof Profile.ByCookie cookie
                    ? cookie(cookie)
                    : List.of("balance hash var(" + clientVariable + ")", "hash-type consistent")));
    requestHeaders.forEach(header -> lines.add("http-request " + set(header, clientVariable)));
    responseHeaders.forEach(header -> lines.add("http-response " + set(header, clientVariable)));
    check.ifPresent(active -> lines.addAll(checking(active)));
    return lines;
  }

  /** To append to a server's options. A check may use TLS where requests do not. */
  String serverOptions() {
    return check
        .map(
            active ->
                " check inter "
                    + active.intervalSeconds()
                    + "s rise "
                    + active.rise()
                    + " fall "
                    + active.fall()
                    + " verify none")
        .orElse("");
  }

  /** The value follows from the endpoint's address, so every pod of the load balancer knows it. */
  private static List<String> cookie(Profile.ByCookie cookie) {
    return List.of(
        "cookie "
            + cookie.name()
            + " insert indirect nocache httponly dynamic"
            + (cookie.ttlSeconds() > 0 ? " attr Max-Age=" + cookie.ttlSeconds() : ""),
        "dynamic-cookie-key " + cookie.name());
  }

  private static String set(CustomHeader header, String clientVariable) {
    Stream<String> samples =
        header.value().isEmpty()
            ? Stream.of(NOTHING)
            : header.value().stream().map(part -> fetch(part, clientVariable));
    return samples.collect(Collectors.joining("]%[", "set-header " + header.name() + " '%[", "]'"));
  }

  /** Text is written in hexadecimal, where no character of it can mean anything to HAProxy. */
  private static String fetch(CustomHeader.Part part, String clientVariable) {
    if (part instanceof CustomHeader.Text text) {
      return "bin(" + HexFormat.of().formatHex(text.text().getBytes(US_ASCII)) + ")";
    }
    return switch (((CustomHeader.Variable) part).name()) {
      case "client_encrypted" -> "ssl_fc,iif(true,false)";
      case "client_ip_address" -> "var(" + clientVariable + ")";
      case "client_port" -> "src_port";
      case "client_protocol" -> "fc_http_major,sub(1),iif(HTTP/2,HTTP/1.1)";
      case "tls_sni_hostname" -> "ssl_fc_sni,lower";
      case "tls_version" -> "ssl_fc_protocol";
      default -> NOTHING;
    };
  }

  private static List<String> checking(ActiveCheck check) {
    String port = check.port().map(number -> " port " + number).orElse("");
    String timeout = "timeout check " + check.timeoutSeconds() + "s";
    if (check.type() == HealthCheck.Type.TCP || check.type() == HealthCheck.Type.GRPC) {
      return List.of(timeout, "option tcp-check", "tcp-check connect" + port);
    }
    String tls =
        check.type() == HealthCheck.Type.HTTP
            ? ""
            : " ssl sni "
                + check.host()
                + " alpn "
                + (check.type() == HealthCheck.Type.HTTP2 ? "h2" : "http/1.1");
    return List.of(
        timeout,
        "option httpchk",
        "http-check connect" + port + tls,
        "http-check send meth GET uri "
            + check.path().value()
            + " ver HTTP/1.1 hdr host "
            + check.host(),
        "http-check expect status 200");
  }
}
