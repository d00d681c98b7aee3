package dev.portico.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;

/**
 * The client of the Service benchmark, in a pod's namespace. A line of input is a command and a
 * list of Services, each as its address and its endpoints joined by commas.
 */
final class Caller {
  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final int PORT = 80;

  private Caller() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      List<String> words = List.of(line.split(" "));
      List<List<String>> services =
          words.stream().skip(1).map(word -> List.of(word.split(","))).toList();
      System.out.println(words.get(0).equals("await") ? awaitAll(services) : time(services));
    }
  }

  /** Pauses for a hundredth of the time so far, which bounds both the error and the CPU taken. */
  private static String awaitAll(List<List<String>> services) throws IOException {
    long start = System.nanoTime();
    for (List<String> service : services) {
      while (connectNanos(service).isEmpty()) {
        long waited = System.nanoTime() - start;
        if (waited > PATIENCE.toNanos()) {
          throw new IOException("Never served: " + service);
        }
        LockSupport.parkNanos(Math.max(1_000_000, waited / 100));
      }
    }
    return "served";
  }

  private static String time(List<List<String>> services) throws IOException {
    StringJoiner nanos = new StringJoiner(" ");
    for (List<String> service : services) {
      nanos.add(
          Long.toString(
              connectNanos(service).orElseThrow(() -> new IOException("Not served: " + service))));
    }
    return nanos.toString();
  }

  /** Empty unless one of the Service's endpoints answers. Only the handshake is timed. */
  private static OptionalLong connectNanos(List<String> service) throws IOException {
    InetSocketAddress address = new InetSocketAddress(service.get(0), PORT);
    try (Socket socket = new Socket()) {
      socket.setSoLinger(true, 0);
      socket.setSoTimeout(5_000);
      long start = System.nanoTime();
      socket.connect(address, 5_000);
      long nanos = System.nanoTime() - start;
      socket.getOutputStream().write('?');
      byte[] line = new byte[128];
      String answer =
          new String(line, 0, Math.max(0, socket.getInputStream().read(line)), US_ASCII);
      return service.indexOf(answer.split(" ", 2)[0]) > 0
          ? OptionalLong.of(nanos)
          : OptionalLong.empty();
    } catch (SocketException | SocketTimeoutException e) {
      // A connection that is open while the first rules arrive can be cut by them.
      System.err.println(address + ": " + e);
      return OptionalLong.empty();
    }
  }
}
