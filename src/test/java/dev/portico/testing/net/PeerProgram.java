package dev.portico.testing.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * What runs behind a {@link Peer}. Each line of input is a number and a request, and is answered
 * under that number when it is done. It uses nothing but the JDK, so that it starts at once.
 */
final class PeerProgram {
  static final String SEPARATOR = "\t";

  private static final AtomicInteger CALLS = new AtomicInteger();

  private final EchoServer server = new EchoServer();
  private final Map<String, EchoCall> flows = new ConcurrentHashMap<>();

  private PeerProgram() throws IOException {}

  public static void main(String[] arguments) throws IOException {
    PeerProgram program = new PeerProgram();
    Executor threads = Executors.newCachedThreadPool();
    threads.execute(program.server);
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .map(line -> line.split(" ", -1))
        .forEach(
            words ->
                threads.execute(() -> System.out.println(words[0] + " " + program.answer(words))));
    System.exit(0);
  }

  private String answer(String[] words) {
    try {
      return switch (words[1]) {
        case "listen" -> {
          server.listen(address(words, 2));
          yield "";
        }
        case "again" -> {
          server.answerAgain(address(words, 2), address(words, 4));
          yield "";
        }
        case "sample" -> sample(words, Integer.parseInt(words[6]), Integer.parseInt(words[7]));
        case "open" -> {
          flows.put(words[0], call(words));
          yield words[0];
        }
        case "ask" -> flows.get(words[2]).ask(Integer.parseInt(words[3]));
        case "get" -> get(address(words, 2), words[4]);
        default -> throw new IllegalArgumentException(words[1]);
      };
    } catch (IOException | RuntimeException e) {
      return "!" + e;
    }
  }

  private static String sample(String[] words, int millis, int times) throws IOException {
    List<String> answers = new ArrayList<>();
    while (answers.size() < times) {
      try (EchoCall call = call(words)) {
        String answer = call.ask(millis);
        answers.add(answer);
        if (Stream.of(EchoCall.REFUSED, EchoCall.DROPPED, EchoCall.BROKEN)
            .anyMatch(answer::startsWith)) {
          break;
        }
      }
    }
    return String.join(SEPARATOR, answers);
  }

  private static String get(InetSocketAddress server, String path) throws IOException {
    try (Socket socket = new Socket()) {
      socket.connect(server, 5_000);
      socket.setSoTimeout(20_000);
      socket
          .getOutputStream()
          .write(("GET " + path + " HTTP/1.0\r\nHost: node\r\n\r\n").getBytes(UTF_8));
      return String.join(
          SEPARATOR, new String(socket.getInputStream().readAllBytes(), UTF_8).lines().toList());
    }
  }

  /** Ports are taken in turn: a random one might meet the tracked flow of an earlier call. */
  private static EchoCall call(String[] words) throws IOException {
    for (int attempt = 1; ; attempt++) {
      int port = 33_000 + CALLS.getAndIncrement() % 32_000;
      try {
        return new EchoCall(
            words[2].equals("TCP"), new InetSocketAddress(words[3], port), address(words, 4));
      } catch (BindException inUse) {
        if (attempt == 100) {
          throw inUse;
        }
      }
    }
  }

  private static InetSocketAddress address(String[] words, int at) {
    return new InetSocketAddress(words[at], Integer.parseInt(words[at + 1]));
  }
}
