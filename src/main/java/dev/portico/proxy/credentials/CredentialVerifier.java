package dev.portico.proxy.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.routing.PasswordFile;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Serves {@link Credentials} on a socket, with one question for each connection. Without an answer,
 * HAProxy refuses the request.
 */
public final class CredentialVerifier implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(CredentialVerifier.class);

  /** As in subrequests.lua. */
  private static final String SOCKET = "verifier";

  /** They only read, which takes no time unless HAProxy has given up a request in between. */
  private static final int READERS = 8;

  private final ServerSocketChannel server;
  private final Credentials credentials;
  private final ThreadPoolExecutor readers =
      new ThreadPoolExecutor(
          READERS,
          READERS,
          10,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          DaemonThreads.named("credential-readers"));

  /** The directory must be private to this user. */
  public CredentialVerifier(Path directory, Function<String, Optional<PasswordFile>> passwords)
      throws IOException {
    server =
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
            .bind(UnixDomainSocketAddress.of(directory.resolve(SOCKET)), 4096);
    credentials = new Credentials(passwords);
    readers.allowCoreThreadTimeOut(true);
    DaemonThreads.named("credential-verifier").newThread(this::accept).start();
  }

  @Override
  public void close() {
    closeQuietly(server);
    readers.shutdownNow();
    credentials.close();
  }

  private void accept() {
    while (server.isOpen()) {
      try {
        SocketChannel client = server.accept();
        readers.execute(() -> serve(client));
      } catch (IOException | RejectedExecutionException e) {
        LOG.debug("Could not accept a question about credentials", e);
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // reply handles each outcome
  private void serve(SocketChannel client) {
    // Closing ends a read that waits, so that a script which was cut short holds no reader.
    CompletableFuture<String> question =
        new CompletableFuture<String>().orTimeout(1, TimeUnit.SECONDS);
    question
        .thenCompose(credentials::answer)
        .whenComplete((answer, failure) -> reply(client, answer, failure));
    try {
      String line = new BufferedReader(Channels.newReader(client, UTF_8)).readLine();
      if (line == null) {
        question.cancel(false);
      } else {
        question.complete(line);
      }
    } catch (IOException gone) {
      question.cancel(false);
    }
  }

  private static void reply(
      SocketChannel client, @Nullable String answer, @Nullable Throwable failure) {
    if (failure != null
        && !(failure.getCause() instanceof TimeoutException
            || failure.getCause() instanceof CancellationException)) {
      // Its message may quote a credential.
      LOG.warnf(
          "Could not check a client's credentials: %s",
          requireNonNullElse(failure.getCause(), failure).getClass().getName());
    }
    try (client) {
      if (answer != null) {
        client.write(UTF_8.encode(answer + "\n"));
      }
    } catch (IOException gone) {
      LOG.debug("HAProxy did not wait for an answer about credentials", gone);
    }
  }

  private static void closeQuietly(Closeable channel) {
    try {
      channel.close();
    } catch (IOException e) {
      LOG.debug("Could not close the verifier's socket", e);
    }
  }
}
