package dev.portico.dataplane.haproxy;

import static java.util.Objects.requireNonNull;

import dev.portico.dataplane.haproxy.plan.Endpoint;
import dev.portico.kube.client.Threads;
import dev.portico.routing.Target;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;

/** Keeps the addresses of ExternalName targets, looking them up on threads of its own. */
final class ExternalNames implements AutoCloseable {
  static final Duration REFRESH = Duration.ofSeconds(10);

  private static final Logger LOG = Logger.getLogger(ExternalNames.class);
  private static final int THREADS = 4;

  /** For how long a name's first lookup may hold back the report. */
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(2);

  interface Resolver {
    /** The final dot keeps the pod's search domains out of it. */
    Resolver SYSTEM = name -> List.of(InetAddress.getAllByName(name + "."));

    List<InetAddress> resolve(String name) throws UnknownHostException;
  }

  private final Resolver resolver;
  private final Duration refresh;
  private final Consumer<String> onChange;
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(THREADS, Threads.named("external-names"));
  private final Map<String, Lookup> lookups = new HashMap<>();

  ExternalNames(Resolver resolver, Duration refresh, Consumer<String> onChange) {
    this.resolver = resolver;
    this.refresh = refresh;
    this.onChange = onChange;
  }

  /** Answers from memory, and follows the name from now on. */
  synchronized Set<Endpoint> endpoints(Target.External target) {
    Lookup lookup = lookups.computeIfAbsent(target.dnsName(), Lookup::new);
    lookup.handedOut = lookup.answered;
    return lookup.addresses.stream()
        .flatMap(address -> Endpoint.ifAllowed(address, target.port()).stream())
        .collect(Collectors.toSet());
  }

  /** False while a new name's route answers 503 only because its first lookup is under way. */
  synchronized boolean isSettled() {
    return lookups.values().stream()
        .allMatch(
            each -> each.handedOut || System.nanoTime() - each.began > FIRST_ANSWER.toNanos());
  }

  synchronized void retain(Set<String> names) {
    for (String name : Set.copyOf(lookups.keySet())) {
      if (!names.contains(name)) {
        requireNonNull(lookups.remove(name)).schedule.cancel(false);
      }
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private final class Lookup {
    private final long began = System.nanoTime();
    private final Future<?> schedule;
    private Set<InetAddress> addresses = Set.of();
    private boolean answered;
    private boolean handedOut;
    private boolean failing;

    Lookup(String name) {
      schedule =
          threads.scheduleWithFixedDelay(
              () -> run(name), 0, refresh.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void run(String name) {
      Optional<Set<InetAddress>> answer = Optional.empty();
      try {
        answer = Optional.of(Set.copyOf(resolver.resolve(name)));
      } catch (UnknownHostException e) {
        // The JDK does not tell a name that is gone from a resolver that is down.
        if (!failing) {
          LOG.warnf("Cannot resolve %s; its last addresses, if any, stay in use", name);
        }
      }
      failing = answer.isEmpty();
      boolean changed;
      synchronized (ExternalNames.this) {
        changed = !answered || !answer.orElse(addresses).equals(addresses);
        addresses = answer.orElse(addresses);
        answered = true;
      }
      if (changed) {
        onChange.accept(name);
      }
    }
  }
}
