package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** An HTTP/2 client that reads only when it is told to, which no library's does. */
final class SlowHttp2Client implements AutoCloseable {
  private static final int DATA = 0;
  private static final int HEADERS = 1;
  private static final int SETTINGS = 4;
  private static final int WINDOW_UPDATE = 8;
  private static final int END_STREAM = 1;
  private static final int END_HEADERS = 4;
  private static final int WINDOW = 8 << 20;

  private final Socket socket = new Socket();
  private int stream = -1;

  SlowHttp2Client(String address, int port) throws IOException {
    socket.setReceiveBufferSize(16 * 1024);
    socket.setSoTimeout(20_000);
    socket.connect(new InetSocketAddress(address, port));
    socket.getOutputStream().write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
    write(SETTINGS, 0, 0, ByteBuffer.allocate(6).putShort((short) 4).putInt(WINDOW).array());
    openWindow(WINDOW);
  }

  void get(String host, String path) throws IOException {
    // HPACK: GET and http by their numbers, then the path and the authority as literals.
    String block =
        "\u0082\u0086\u0004" + (char) path.length() + path + "\u0001" + (char) host.length() + host;
    stream += 2;
    write(HEADERS, END_STREAM | END_HEADERS, stream, block.getBytes(ISO_8859_1));
  }

  /** As real clients do, it acknowledges what it has read. */
  String body() throws IOException {
    DataInputStream input = new DataInputStream(socket.getInputStream());
    StringBuilder body = new StringBuilder();
    while (true) {
      int lengthAndType = input.readInt();
      int flags = input.readByte();
      input.readInt();
      byte[] payload = new byte[lengthAndType >>> 8];
      input.readFully(payload);
      int type = lengthAndType & 0xff;
      if (type == DATA) {
        body.append(new String(payload, US_ASCII));
      }
      if (type <= HEADERS && (flags & END_STREAM) != 0) {
        return body.toString();
      }
      if (type == DATA && payload.length > 0) {
        openWindow(payload.length);
      }
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private void openWindow(int bytes) throws IOException {
    write(WINDOW_UPDATE, 0, 0, ByteBuffer.allocate(4).putInt(bytes).array());
  }

  private void write(int type, int flags, int id, byte[] payload) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(9 + payload.length);
    frame.putInt(payload.length << 8 | type).put((byte) flags).putInt(id).put(payload);
    socket.getOutputStream().write(frame.array());
  }
}
