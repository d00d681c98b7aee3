package dev.portico.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** One connection for {@link HttpCall}s. It never retries, so a lost request shows. */
public final class HttpLink implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 20_000;

  private Socket socket = new Socket();
  private Optional<X509Certificate> certificate = Optional.empty();
  private final InputStream input;

  HttpLink(HttpCall call) {
    try {
      if (call.source.isPresent()) {
        socket.bind(new InetSocketAddress(call.source.get(), 0));
      }
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.setTcpNoDelay(true);
      socket.connect(call.server, TIMEOUT_MILLIS);
      socket.getOutputStream().write(call.preamble.getBytes(ISO_8859_1));
      if (call.serverName.isPresent()) {
        shakeHands(call);
      }
      input = new BufferedInputStream(socket.getInputStream());
    } catch (IOException e) {
      close();
      throw new UncheckedIOException(e);
    }
  }

  /** A context of its own each time, since a resumed session would show an old certificate. */
  public static SSLContext trustingEveryone() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          null,
          io.netty.handler.ssl.util.InsecureTrustManagerFactory.INSTANCE.getTrustManagers(),
          null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public HttpAnswer send(HttpCall call) {
    write(call.toString());
    return receive();
  }

  public void write(String text) {
    try {
      socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The next byte, or -1 once the server has closed the connection in good order. */
  public int read() throws IOException {
    return input.read();
  }

  public HttpAnswer receive() {
    try {
      int status = Integer.parseInt(line().split(" ", 3)[1]);
      Map<String, String> headers = new TreeMap<>();
      for (String line = line(); !line.isEmpty(); line = line()) {
        String[] parts = line.split(":", 2);
        headers.put(parts[0].toLowerCase(Locale.ROOT), parts[1].strip());
      }
      boolean bodiless = status < 200 || status == 204 || status == 304;
      return new HttpAnswer(status, headers, bodiless ? "" : body(headers), certificate);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void shakeHands(HttpCall call) throws IOException {
    SSLSocket tls =
        (SSLSocket)
            call.tlsContext
                .orElseGet(HttpLink::trustingEveryone)
                .getSocketFactory()
                .createSocket(socket, call.server.getHostString(), call.server.getPort(), true);
    socket = tls;
    SSLParameters parameters = tls.getSSLParameters();
    parameters.setServerNames(
        call
            .serverName
            .filter(name -> !name.isEmpty())
            .<SNIServerName>map(name -> new SNIServerName(0, name.getBytes(UTF_8)) {})
            .stream()
            .toList());
    call.tlsVersion.ifPresent(version -> parameters.setProtocols(new String[] {version}));
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    certificate = Optional.of((X509Certificate) tls.getSession().getPeerCertificates()[0]);
  }

  private String body(Map<String, String> headers) throws IOException {
    if (headers.containsKey("content-length")) {
      return new String(exactly(Integer.parseInt(headers.get("content-length"))), UTF_8);
    }
    if (!headers.containsKey("transfer-encoding")) {
      return new String(input.readAllBytes(), UTF_8);
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    int size;
    do {
      size = Integer.parseInt(line(), 16);
      body.write(exactly(size));
      line();
    } while (size > 0);
    return body.toString(UTF_8);
  }

  private byte[] exactly(int count) throws IOException {
    byte[] bytes = new byte[count];
    new DataInputStream(input).readFully(bytes);
    return bytes;
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c = input.read(); c != '\n'; c = input.read()) {
      if (c < 0) {
        throw new EOFException("The server closed the connection");
      }
      line.append((char) c);
    }
    return line.toString().stripTrailing();
  }
}
