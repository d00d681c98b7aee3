package dev.portico.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/**
 * An HTTP/1.1 request that is sent exactly as written, which no ordinary client would do for an odd
 * Host or path. It trusts every certificate, and hands back the one that it saw.
 */
public final class HttpCall {
  final InetSocketAddress server;
  Optional<String> serverName = Optional.empty();
  Optional<String> source = Optional.empty();
  Optional<String> tlsVersion = Optional.empty();
  String preamble = "";
  Optional<SSLContext> tlsContext = Optional.empty();
  private String body = "";

  private final List<String> headers = new ArrayList<>();
  private String host;
  private String method = "GET";
  private String target = "/";

  private HttpCall(String address, int port) {
    server = new InetSocketAddress(address, port);
    host = address;
  }

  public static HttpCall to(String address, int port) {
    return new HttpCall(address, port);
  }

  /** A POST with this ASCII text. */
  public HttpCall post(String text) {
    body = text;
    return method("POST").header("Content-Length", Integer.toString(text.length()));
  }

  /** The same, without saying its length. */
  public HttpCall postChunked(String text) {
    body = Integer.toHexString(text.length()) + "\r\n" + text + "\r\n0\r\n\r\n";
    return method("POST").header("Transfer-Encoding", "chunked");
  }

  public HttpCall password(String user, String password) {
    return header(
        "Authorization",
        "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8)));
  }

  /** For a client certificate, or to resume a session. */
  public HttpCall tlsContext(SSLContext context) {
    tlsContext = Optional.of(context);
    return this;
  }

  /** It has no body, whatever the method. */
  public HttpCall method(String name) {
    method = name;
    return this;
  }

  public HttpCall host(String header) {
    host = header;
    return this;
  }

  /** With the query, if any. */
  public HttpCall path(String requestTarget) {
    target = requestTarget;
    return this;
  }

  public HttpCall header(String name, String value) {
    headers.add(name + ": " + value + "\r\n");
    return this;
  }

  public HttpCall webSocket() {
    return header("Connection", "Upgrade")
        .header("Upgrade", "websocket")
        .header("Sec-WebSocket-Version", "13")
        .header("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==");
  }

  /** An empty name sends no SNI. */
  public HttpCall tls(String sni) {
    serverName = Optional.of(sni);
    return this;
  }

  public HttpCall tlsVersion(String only) {
    tlsVersion = Optional.of(only);
    return this;
  }

  /** The local address to connect from. */
  public HttpCall from(String address) {
    source = Optional.of(address);
    return this;
  }

  /** Begins the connection with a PROXY protocol header for this IPv4 client. */
  public HttpCall proxying(String client) {
    preamble = "PROXY TCP4 " + client + " 203.0.113.1 40000 80\r\n";
    return this;
  }

  /** On a connection of its own. Throws {@link UncheckedIOException} if no whole answer comes. */
  public HttpAnswer send() {
    try (HttpLink link = connect()) {
      return link.send(this);
    }
  }

  /** For several requests on one connection. */
  public HttpLink connect() {
    return new HttpLink(this);
  }

  @Override
  public String toString() {
    return method
        + " "
        + target
        + " HTTP/1.1\r\nHost: "
        + host
        + "\r\n"
        + String.join("", headers)
        + "\r\n"
        + body;
  }
}
