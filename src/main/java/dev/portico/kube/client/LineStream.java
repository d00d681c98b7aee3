package dev.portico.kube.client;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.http.AsyncBody;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The lines of a streamed response, read by one thread at its own pace. */
public final class LineStream implements AutoCloseable {
  private static final ByteBuffer END = ByteBuffer.allocate(0);

  private final BlockingQueue<ByteBuffer> chunks = new LinkedBlockingQueue<>();
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private ByteBuffer current = END;
  private boolean ended;
  private @Nullable AsyncBody body;

  void receive(List<ByteBuffer> buffers) {
    for (ByteBuffer buffer : buffers) {
      if (buffer.hasRemaining()) {
        chunks.add(ByteBuffer.allocate(buffer.remaining()).put(buffer).flip());
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // a broken stream ends like a finished one
  void start(AsyncBody started) {
    body = started;
    started.done().whenComplete((nothing, error) -> chunks.add(END));
  }

  /** Empty once the stream has ended, broken or stayed silent for too long. */
  public Optional<byte[]> next(Duration silenceLimit) throws InterruptedException {
    while (current.hasRemaining() || fetch(silenceLimit)) {
      int from = current.position();
      int to = from;
      while (to < current.limit() && current.get(to) != '\n') {
        to++;
      }
      line.write(current.array(), current.arrayOffset() + from, to - from);
      current.position(Math.min(to + 1, current.limit()));
      if (to < current.limit()) {
        byte[] whole = line.toByteArray();
        line.reset();
        return Optional.of(whole);
      }
    }
    return Optional.empty();
  }

  byte[] rest(Duration silenceLimit) throws InterruptedException {
    while (fetch(silenceLimit)) {
      line.write(current.array(), current.arrayOffset(), current.limit());
    }
    return line.toByteArray();
  }

  @Override
  public void close() {
    if (body != null) {
      body.cancel();
    }
  }

  private boolean fetch(Duration silenceLimit) throws InterruptedException {
    if (!ended && chunks.isEmpty() && body != null) {
      body.consume();
    }
    ByteBuffer chunk = ended ? null : chunks.poll(silenceLimit.toMillis(), TimeUnit.MILLISECONDS);
    current = requireNonNullElse(chunk, END);
    ended = !current.hasRemaining();
    return !ended;
  }
}
