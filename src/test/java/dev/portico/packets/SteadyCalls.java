package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Opens new connections to a Service without a pause, and notes those that reach no backend. */
final class SteadyCalls implements AutoCloseable {
  private final List<String> failures = new CopyOnWriteArrayList<>();
  private final AtomicInteger rounds = new AtomicInteger();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> calling;

  SteadyCalls(Testbed bed, TestService service) {
    List<Peer.Path> paths = new ArrayList<>();
    for (TestFamily family : TestFamily.values()) {
      for (PacketTarget target : List.of(PacketTarget.CLUSTER_IP, PacketTarget.NODE_PORT)) {
        paths.add(
            bed.path(
                ClientLocation.CLIENT,
                service,
                target,
                TestService.PORT,
                Peer.Protocol.TCP,
                family));
      }
    }
    calling =
        timer.scheduleWithFixedDelay(
            () -> call(bed.peer(ClientLocation.CLIENT), paths), 0, 10, TimeUnit.MILLISECONDS);
  }

  /** Includes a round that begins after this call. */
  List<String> failures() {
    int before = rounds.get();
    Cluster.eventually(() -> assertThat(rounds).hasValueGreaterThan(before + 1));
    return List.copyOf(failures);
  }

  @Override
  public void close() {
    calling.cancel(false);
    timer.shutdown();
  }

  private void call(Peer client, List<Peer.Path> paths) {
    for (Peer.Path path : paths) {
      Reply reply = client.sample(path, Testbed.TIMEOUT, 1).get(0);
      if (!(reply instanceof Reply.Arrived arrived
          && arrived.at().getPort() == TestService.BACKEND_PORT)) {
        failures.add(path + ": " + reply);
      }
    }
    rounds.incrementAndGet();
  }
}
