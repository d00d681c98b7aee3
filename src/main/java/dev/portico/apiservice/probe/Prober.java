package dev.portico.apiservice.probe;

import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.Reading;
import dev.portico.kube.client.Threads;
import dev.portico.routing.Cidr;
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
      Executors.newCachedThreadPool(Threads.named("probe-dns"));

  public Prober(Vertx vertx, Clock clock) {
    this.vertx = vertx;
    this.clock = clock;
  }

  /**
   * Returns at once. The result comes soon after the timeout at the latest, and is never an error.
   */
  public CompletableFuture<Reading> probe(Destination destination, Question question) {
    Exchange exchange = new Exchange(vertx, question, clock.instant());
    Optional<InetAddress> literal = Cidr.address(destination.host());
    if (literal.isPresent()) {
      exchange.connect(literal.get(), destination.port());
    } else {
      resolver.execute(() -> resolve(destination, exchange));
    }
    return exchange.result();
  }

  private static void resolve(Destination destination, Exchange exchange) {
    try {
      exchange.connect(InetAddress.getByName(destination.host()), destination.port());
    } catch (UnknownHostException e) {
      exchange.unresolved();
    }
  }
}
