package dev.portico.testing.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;

/**
 * Answers whatever arrives, over TCP and UDP, with a line: local address and port, then the peer's.
 */
final class EchoServer implements Runnable {
  private final Selector selector = Selector.open();
  private final Map<InetSocketAddress, DatagramChannel> bound = new HashMap<>();
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(64);

  EchoServer() throws IOException {}

  synchronized void listen(InetSocketAddress address) throws IOException {
    if (!bound.containsKey(address)) {
      ServerSocketChannel.open()
          .bind(address, 1024)
          .configureBlocking(false)
          .register(selector, SelectionKey.OP_ACCEPT);
      DatagramChannel datagrams = DatagramChannel.open().bind(address);
      datagrams.configureBlocking(false).register(selector, SelectionKey.OP_READ);
      bound.put(address, datagrams);
      selector.wakeup();
    }
  }

  /** Sends a UDP answer, though no question has arrived. */
  synchronized void answerAgain(InetSocketAddress local, InetSocketAddress peer)
      throws IOException {
    bound.get(local).send(describe(local, peer), peer);
  }

  @Override
  public void run() {
    try {
      while (selector.isOpen()) {
        selector.select(this::serve);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve(SelectionKey key) {
    try {
      if (key.channel() instanceof ServerSocketChannel listener) {
        SocketChannel accepted = listener.accept();
        if (accepted != null) {
          accepted.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        }
      } else if (key.channel() instanceof DatagramChannel datagrams) {
        SocketAddress peer = datagrams.receive(buffer.clear());
        if (peer != null) {
          datagrams.send(describe(datagrams.getLocalAddress(), peer), peer);
        }
      } else if (key.channel() instanceof SocketChannel connection && !answer(connection)) {
        connection.close();
      }
    } catch (IOException e) {
      System.err.println("Cannot answer: " + e);
    }
  }

  /** False once the connection has ended. Callers end theirs with a reset. */
  private boolean answer(SocketChannel connection) {
    try {
      int read = connection.read(buffer.clear());
      if (read > 0) {
        connection.write(describe(connection.getLocalAddress(), connection.getRemoteAddress()));
      }
      return read >= 0;
    } catch (IOException reset) {
      return false;
    }
  }

  private static ByteBuffer describe(SocketAddress local, SocketAddress peer) {
    return US_ASCII.encode(words(local) + " " + words(peer) + "\n");
  }

  static String words(SocketAddress address) {
    InetSocketAddress internet = (InetSocketAddress) address;
    return internet.getAddress().getHostAddress() + " " + internet.getPort();
  }
}
