package dev.portico.proxy.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.proxy.config.RuntimeCommand;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A connection to one process's runtime API. It outlasts the listener, which a soft stop closes.
 */
public final class RuntimeApi implements Closeable {
  private static final String PROMPT = "\n> ";
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  /** Commands are sent ahead of their replies, up to about this many bytes. */
  private static final int WINDOW = 8 * 1024;

  private final SocketChannel channel;
  private final Selector selector;
  private final SelectionKey key;
  private final ByteBuffer input = ByteBuffer.allocate(32 * 1024);

  private RuntimeApi(SocketChannel channel) throws IOException {
    this.channel = channel;
    selector = Selector.open();
    key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
  }

  static RuntimeApi connect(Path socket) throws IOException {
    RuntimeApi api = new RuntimeApi(SocketChannel.open(UnixDomainSocketAddress.of(socket)));
    api.ask(RuntimeCommand.of("prompt"));
    return api;
  }

  /** Fails at the first command that HAProxy refuses, though some later ones may have run. */
  public void run(List<RuntimeCommand> commands) throws IOException {
    int start = 0;
    while (start < commands.size()) {
      StringBuilder window = new StringBuilder();
      int end = start;
      while (end < commands.size() && window.length() < WINDOW) {
        window.append(commands.get(end++).encoded());
      }
      for (String reply : exchange(window.toString(), end - start)) {
        RuntimeCommand command = commands.get(start++);
        if (!command.succeeded(reply)) {
          throw new IOException("HAProxy answered \"" + command + "\" with: " + reply);
        }
      }
    }
  }

  /** Returns the reply, whatever it says. */
  public String ask(RuntimeCommand command) throws IOException {
    return exchange(command.encoded(), 1).get(0);
  }

  boolean isOpen() {
    return channel.isOpen();
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      selector.close();
    }
  }

  private List<String> exchange(String request, int replyCount) throws IOException {
    try {
      return transfer(ByteBuffer.wrap(request.getBytes(US_ASCII)), replyCount);
    } catch (IOException e) {
      // A late reply would be taken for that of the next command.
      close();
      throw e;
    }
  }

  private List<String> transfer(ByteBuffer output, int replyCount) throws IOException {
    List<String> replies = new ArrayList<>();
    StringBuilder received = new StringBuilder();
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (replies.size() < replyCount) {
      if (output.hasRemaining()) {
        channel.write(output);
      }
      int count = channel.read(input.clear());
      if (count < 0) {
        throw new EOFException("HAProxy closed its runtime API");
      }
      if (count == 0) {
        awaitProgress(output.hasRemaining(), deadline);
        continue;
      }
      int from = Math.max(0, received.length() - PROMPT.length());
      received.append(new String(input.array(), 0, count, US_ASCII));
      for (int at = received.indexOf(PROMPT, from); at >= 0; at = received.indexOf(PROMPT)) {
        // Each line of a payload is answered with a prompt of its own.
        replies.add(received.substring(0, at).replaceFirst("^(\\s*\\+ )+", "").strip());
        received.delete(0, at + PROMPT.length());
      }
    }
    return replies;
  }

  private void awaitProgress(boolean writing, long deadline) throws IOException {
    if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("HAProxy's runtime API did not answer");
    }
    key.interestOps(SelectionKey.OP_READ | (writing ? SelectionKey.OP_WRITE : 0));
    selector.select(ready -> {}, 1000);
  }
}
