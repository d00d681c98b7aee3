package dev.portico.testing;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A response. Header names are in lower case. The last three methods read an {@link EchoBackend}'s.
 *
 * @param certificate the one that the server presented
 */
public record HttpAnswer(
    int status, Map<String, String> headers, String body, Optional<X509Certificate> certificate) {

  /** Empty if absent. */
  public String header(String name) {
    return headers.getOrDefault(name, "");
  }

  public boolean closesConnection() {
    return header("connection").equalsIgnoreCase("close");
  }

  /** The name of the backend that answered, or else the status, such as "404". */
  public String outcome() {
    return headers.getOrDefault(EchoBackend.NAME_HEADER, Integer.toString(status));
  }

  /** The path and query that the backend received. */
  public String receivedTarget() {
    return received(":target").get(0);
  }

  /** The values of a header that the backend received, one for each line. */
  public List<String> received(String name) {
    return body.lines()
        .filter(line -> line.startsWith(name + ": "))
        .map(line -> line.substring(name.length() + 2))
        .toList();
  }
}
