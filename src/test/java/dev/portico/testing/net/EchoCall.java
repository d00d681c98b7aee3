package dev.portico.testing.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Optional;

/** One TCP connection or UDP socket to an {@link EchoServer}. */
final class EchoCall implements Closeable {
  static final String REFUSED = "refused";
  static final String DROPPED = "dropped";
  static final String BROKEN = "broken";

  private static final int RESEND_MILLIS = 400;

  private final InetSocketAddress to;
  private final Closeable socket;

  EchoCall(boolean tcp, InetSocketAddress from, InetSocketAddress to) throws IOException {
    this.to = to;
    if (tcp) {
      Socket stream = new Socket();
      stream.setSoLinger(true, 0); // no TIME_WAIT to use the ports up
      stream.bind(from);
      socket = stream;
    } else {
      DatagramSocket datagrams = new DatagramSocket(from);
      datagrams.connect(to);
      socket = datagrams;
    }
  }

  /** The server's line, or a text that begins with one of the constants. */
  String ask(int millis) {
    try {
      return socket instanceof Socket stream
          ? ask(stream, millis)
          : ask((DatagramSocket) socket, millis);
    } catch (ConnectException | PortUnreachableException e) {
      return REFUSED;
    } catch (IOException e) {
      return BROKEN + " (" + e + ")";
    }
  }

  private String ask(Socket stream, int millis) throws IOException {
    try {
      if (!stream.isConnected()) {
        stream.connect(to, millis);
      }
    } catch (SocketTimeoutException e) {
      return DROPPED;
    }
    stream.setSoTimeout(millis);
    stream.getOutputStream().write('?');
    byte[] line = new byte[128];
    int length = stream.getInputStream().read(line);
    return length < 0 ? BROKEN + " (closed)" : new String(line, 0, length, US_ASCII).strip();
  }

  /** Sends again now and then, because the kernel limits the rate of ICMP errors. */
  private static String ask(DatagramSocket datagrams, int millis) throws IOException {
    datagrams.setSoTimeout(RESEND_MILLIS);
    for (int waited = 0; waited < millis; waited += RESEND_MILLIS) {
      send(datagrams);
      Optional<String> answer = receive(datagrams);
      if (answer.isPresent()) {
        return answer.get();
      }
    }
    return DROPPED;
  }

  private static void send(DatagramSocket datagrams) throws IOException {
    try {
      datagrams.send(new DatagramPacket(new byte[] {'?'}, 1));
    } catch (IOException e) {
      // This host's own DROP and REJECT both fail the send; only what follows tells them apart.
      if (!String.valueOf(e.getMessage()).contains("not permitted")) {
        throw e;
      }
    }
  }

  private static Optional<String> receive(DatagramSocket datagrams) throws IOException {
    DatagramPacket packet = new DatagramPacket(new byte[128], 128);
    try {
      datagrams.receive(packet);
      return Optional.of(new String(packet.getData(), 0, packet.getLength(), US_ASCII).strip());
    } catch (SocketTimeoutException e) {
      return Optional.empty();
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
