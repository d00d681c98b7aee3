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
import java.util.HashSet;
import java.util.Set;

/**
 * Answers whatever arrives, over TCP and UDP, with a line: local address and port, then the peer's.
 */
final class EchoServer implements Runnable {
  private final Selector selector = Selector.open();
  private final Set<InetSocketAddress> bound = new HashSet<>();
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(64);

  EchoServer() throws IOException {}

  synchronized void listen(InetSocketAddress address) throws IOException {
    if (bound.add(address)) {
      ServerSocketChannel.open()
          .bind(address, 1024)
          .configureBlocking(false)
          .register(selector, SelectionKey.OP_ACCEPT);
      DatagramChannel.open()
          .bind(address)
          .configureBlocking(false)
          .register(selector, SelectionKey.OP_READ);
      selector.wakeup();
    }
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

  private static String words(SocketAddress address) {
    InetSocketAddress internet = (InetSocketAddress) address;
    return internet.getAddress().getHostAddress() + " " + internet.getPort();
  }
}
