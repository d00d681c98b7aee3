package dev.portico.testing.net;

import dev.portico.testing.HttpAnswer;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Sockets on a {@link NetworkHost}: one small process that both calls and answers. Safe for many
 * threads.
 */
public final class Peer {
  private final NamespacedProcess process;
  private final AtomicInteger nextRequest = new AtomicInteger();
  private final Map<String, CompletableFuture<String>> pending = new ConcurrentHashMap<>();

  /** SCTP has no sockets here: see {@link SctpTap}. */
  public enum Protocol {
    TCP,
    UDP,
    SCTP
  }

  /** The addresses are literals, and the source is one of the host's. */
  public record Path(Protocol protocol, String source, String destination, int port) {
    @Override
    public String toString() {
      return protocol + " " + source + " " + destination + " " + port;
    }
  }

  /** A connection, or a UDP socket, that stays open. */
  @FunctionalInterface
  public interface Flow {
    Reply ask(Duration patience);
  }

  public Peer(NetworkHost host) {
    process = host.converse("peer", javaCommand(PeerProgram.class));
    Thread reader = new Thread(this::readAnswers, "peer-" + host);
    reader.setDaemon(true);
    reader.start();
  }

  /** Runs a test class that needs nothing but the JDK. */
  public static List<String> javaCommand(Class<?> main) {
    return List.of(
        ProcessHandle.current().info().command().orElseThrow(),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Xmx64m",
        "-cp",
        "target/test-classes",
        main.getName());
  }

  /** Answers over TCP and UDP from now on. Asking twice does no harm. */
  public void listen(String address, int port) {
    request("listen " + address + " " + port);
  }

  /** Sends one of this host's UDP answers once more, as if it had been delayed. */
  public void answerAgain(Reply.Arrived answer) {
    request("again " + EchoServer.words(answer.at()) + " " + EchoServer.words(answer.from()));
  }

  /** Uses a new socket each time, and stops at the first failure. */
  public List<Reply> sample(Path path, Duration patience, int times) {
    String answers = request("sample " + path + " " + patience.toMillis() + " " + times);
    return Stream.of(answers.split(PeerProgram.SEPARATOR)).map(Reply::parse).toList();
  }

  /** Nothing is sent until the flow is first asked. */
  public Flow open(Path path) {
    String flow = request("open " + path);
    return patience -> Reply.parse(request("ask " + flow + " " + patience.toMillis()));
  }

  /** Throws if no HTTP server answers. */
  public HttpAnswer get(String address, int port, String path) {
    List<String> lines =
        List.of(
            request("get " + address + " " + port + " " + path).split(PeerProgram.SEPARATOR, -1));
    int blank = lines.indexOf("");
    Map<String, String> headers = new HashMap<>();
    for (String line : lines.subList(1, blank)) {
      String[] parts = line.split(":", 2);
      headers.put(parts[0].toLowerCase(Locale.ROOT), parts[1].strip());
    }
    return new HttpAnswer(
        Integer.parseInt(lines.get(0).split(" ", -1)[1]),
        headers,
        String.join("\n", lines.subList(blank + 1, lines.size())),
        Optional.empty());
  }

  private String request(String request) {
    String number = Integer.toString(nextRequest.getAndIncrement());
    CompletableFuture<String> future = new CompletableFuture<>();
    pending.put(number, future);
    process.writeLine(number + " " + request);
    String answer = future.orTimeout(2, TimeUnit.MINUTES).join();
    if (answer.startsWith("!")) {
      throw new IllegalStateException(request + ": " + answer.substring(1));
    }
    return answer;
  }

  private void readAnswers() {
    try {
      while (true) {
        String[] parts = process.readLine().split(" ", 2);
        pending.remove(parts[0]).complete(parts[1]);
      }
    } catch (IllegalStateException | UncheckedIOException ended) {
      pending.values().forEach(future -> future.completeExceptionally(ended));
    }
  }
}
