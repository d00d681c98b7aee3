package dev.portico.operator.apiservice.probe;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.ssl.NotSslRecordException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import javax.net.ssl.SSLException;
import org.bouncycastle.tls.ContentType;
import org.bouncycastle.tls.TlsClient;
import org.bouncycastle.tls.TlsClientProtocol;

/**
 * Runs Bouncy Castle's TLS at the head of a connected channel. Like Netty's own handler, it reports
 * a failure of TLS as an {@link SSLException}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write closes the channel
final class TlsClientHandler extends ChannelDuplexHandler {
  private final TlsClientProtocol protocol = new TlsClientProtocol();
  private final TlsClient client;
  private final Promise<Void> handshake = Promise.promise();
  private boolean answered;

  TlsClientHandler(TlsClient client) {
    this.client = client;
  }

  /** Nothing may be written before this succeeds. Failures go down the pipeline instead. */
  Future<Void> handshake() {
    return handshake.future();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext channel) throws IOException {
    protocol.connect(client);
    channel.writeAndFlush(records());
  }

  @Override
  public void channelRead(ChannelHandlerContext channel, Object message) {
    byte[] received = consume(message);
    if (protocol.isClosed() || received.length == 0) {
      return;
    }
    if (!answered && received[0] != ContentType.handshake && received[0] != ContentType.alert) {
      channel.fireExceptionCaught(new NotSslRecordException());
      return;
    }
    answered = true;
    try {
      protocol.offerInput(received);
    } catch (IOException e) {
      deliver(channel);
      channel.fireExceptionCaught(new SSLException(e));
      return;
    }
    deliver(channel);
    if (protocol.isClosed()) {
      channel.close();
    } else if (protocol.isConnected()) {
      handshake.tryComplete();
    }
  }

  @Override
  public void write(ChannelHandlerContext channel, Object message, ChannelPromise promise)
      throws IOException {
    byte[] plain = consume(message);
    protocol.writeApplicationData(plain, 0, plain.length);
    channel.write(records(), promise);
  }

  @Override
  public void close(ChannelHandlerContext channel, ChannelPromise promise) throws IOException {
    if (protocol.isConnected()) {
      protocol.close();
      channel.writeAndFlush(records());
    }
    channel.close(promise);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext channel, Throwable error) {
    channel.fireExceptionCaught(handshake().isComplete() ? error : new SSLException(error));
  }

  @Override
  public void channelInactive(ChannelHandlerContext channel) {
    if (!handshake().isComplete()) {
      channel.fireExceptionCaught(new SSLException("Closed during the handshake"));
    }
    channel.fireChannelInactive();
  }

  private void deliver(ChannelHandlerContext channel) {
    if (protocol.getAvailableOutputBytes() > 0) {
      channel.writeAndFlush(records());
    }
    byte[] plain = new byte[protocol.getAvailableInputBytes()];
    if (plain.length > 0) {
      protocol.readInput(plain, 0, plain.length);
      channel.fireChannelRead(Unpooled.wrappedBuffer(plain));
    }
  }

  private ByteBuf records() {
    byte[] records = new byte[protocol.getAvailableOutputBytes()];
    protocol.readOutput(records, 0, records.length);
    return Unpooled.wrappedBuffer(records);
  }

  private static byte[] consume(Object message) {
    ByteBuf buffer = (ByteBuf) message;
    byte[] bytes = ByteBufUtil.getBytes(buffer);
    buffer.release();
    return bytes;
  }
}
