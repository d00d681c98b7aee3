package dev.portico.bench;

import dev.portico.kube.client.DaemonThreads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A long link to a port on loopback: it delays each direction, and holds only so many bytes. */
final class DelayRelay {
  private static final int IN_FLIGHT = 512 * 1024;

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
  private final Duration oneWay;

  DelayRelay(int target, Duration roundTrip) throws IOException {
    oneWay = roundTrip.dividedBy(2);
    inBackground(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
            inBackground(() -> copy(client, server));
            inBackground(() -> copy(server, client));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  private void copy(Socket from, Socket to) throws IOException, InterruptedException {
    to.setTcpNoDelay(true);
    ScheduledExecutorService delivery =
        Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("relay"));
    Semaphore room = new Semaphore(IN_FLIGHT);
    byte[] buffer = new byte[64 * 1024];
    for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
      byte[] bytes = Arrays.copyOf(buffer, count);
      room.acquire(count);
      delivery.schedule(
          () -> {
            to.getOutputStream().write(bytes);
            room.release(bytes.length);
            return null;
          },
          oneWay.toNanos(),
          TimeUnit.NANOSECONDS);
    }
  }

  private interface Task {
    void run() throws IOException, InterruptedException;
  }

  private static void inBackground(Task task) {
    Executors.newSingleThreadExecutor(DaemonThreads.named("relay"))
        .submit(
            () -> {
              task.run();
              return null;
            });
  }
}
