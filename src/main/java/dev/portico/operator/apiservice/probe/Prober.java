package dev.portico.operator.apiservice.probe;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.net.IpAddress;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import io.vertx.core.Vertx;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Clock;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Probes backends. One that hangs holds a socket, but no thread. */
public final class Prober {
  private final Vertx vertx;
  private final Clock clock;

  /** Looking a name up blocks, and for as long as the resolver likes. */
  private final ExecutorService resolver =
      Executors.newCachedThreadPool(DaemonThreads.named("probe-dns"));

  public Prober(Vertx vertx, Clock clock) {
    this.vertx = vertx;
    this.clock = clock;
  }

  /**
   * Returns at once. The result comes soon after the timeout at the latest, and is never an error.
   */
  public CompletableFuture<ProbeResult> probe(ProbeTarget target, ProbeRequest request) {
    ProbeConnection connection = new ProbeConnection(vertx, request, clock.instant());
    Optional<InetAddress> literal = IpAddress.parse(target.host()).map(IpAddress::toInetAddress);
    if (literal.isPresent()) {
      connection.connect(literal.get(), target.port());
    } else {
      resolver.execute(() -> resolve(target, connection));
    }
    return connection.result();
  }

  private static void resolve(ProbeTarget target, ProbeConnection connection) {
    try {
      connection.connect(InetAddress.getByName(target.host()), target.port());
    } catch (UnknownHostException e) {
      connection.unresolved();
    }
  }
}
