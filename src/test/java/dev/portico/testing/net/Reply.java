package dev.portico.testing.net;

import java.net.InetSocketAddress;
import java.util.stream.Stream;

/** What became of a connection or a datagram. */
public sealed interface Reply {
  /** Both ends as the server saw them. */
  record Arrived(InetSocketAddress at, InetSocketAddress from) implements Reply {}

  /** "refused", "dropped", or "broken" and a cause. */
  record Failed(String how) implements Reply {}

  Reply REFUSED = new Failed(EchoCall.REFUSED);
  Reply DROPPED = new Failed(EchoCall.DROPPED);

  static Reply parse(String line) {
    if (Stream.of(EchoCall.REFUSED, EchoCall.DROPPED, EchoCall.BROKEN).anyMatch(line::startsWith)) {
      return new Failed(line);
    }
    String[] words = line.split(" ", -1);
    return new Arrived(
        new InetSocketAddress(words[0], Integer.parseInt(words[1])),
        new InetSocketAddress(words[2], Integer.parseInt(words[3])));
  }
}
