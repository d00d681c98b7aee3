package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.DaemonThreads;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A FastCGI application that answers with its parameters, one on each line. */
final class FastCgiEcho implements AutoCloseable {
  private static final int END_REQUEST = 3;
  private static final int PARAMS = 4;
  private static final int STDIN = 5;
  private static final int STDOUT = 6;

  private final ServerSocket server;

  FastCgiEcho(String address) throws IOException {
    server = new ServerSocket(0, 8, InetAddress.getByName(address));
    DaemonThreads.named("fastcgi")
        .newThread(
            () -> {
              while (!server.isClosed()) {
                try (Socket socket = server.accept()) {
                  serve(new DataInputStream(socket.getInputStream()), socket.getOutputStream());
                } catch (IOException closed) {
                  continue;
                }
              }
            })
        .start();
  }

  int port() {
    return server.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private static void serve(DataInputStream input, OutputStream output) throws IOException {
    StringBuilder text = new StringBuilder("Content-Type: text/plain\r\n\r\n");
    while (true) {
      int type = input.readShort() & 0xff;
      short request = input.readShort();
      int length = input.readUnsignedShort();
      int padding = input.readUnsignedShort() >> 8;
      ByteBuffer content = ByteBuffer.wrap(input.readNBytes(length + padding), 0, length);
      while (type == PARAMS && content.hasRemaining()) {
        byte[] name = new byte[length(content)];
        byte[] value = new byte[length(content)];
        content.get(name).get(value);
        text.append(new String(name, UTF_8) + "=" + new String(value, UTF_8) + "\n");
      }
      if (type == STDIN && length == 0) {
        write(output, STDOUT, request, text.toString().getBytes(UTF_8));
        write(output, STDOUT, request, new byte[0]);
        write(output, END_REQUEST, request, new byte[8]);
        return;
      }
    }
  }

  private static int length(ByteBuffer content) {
    return content.get(content.position()) >= 0
        ? content.get()
        : content.getInt() & Integer.MAX_VALUE;
  }

  private static void write(OutputStream output, int type, short request, byte[] content)
      throws IOException {
    output.write(
        ByteBuffer.allocate(8 + content.length)
            .put((byte) 1)
            .put((byte) type)
            .putShort(request)
            .putShort((short) content.length)
            .putShort((short) 0)
            .put(content)
            .array());
  }
}
