package dev.portico.proxy;

import static java.util.Objects.requireNonNull;

import dev.portico.api.ExternalNameFault;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.routing.RouteTarget;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/** Keeps the addresses of ExternalName targets, looking them up on threads of its own. */
final class ExternalNameResolver implements AutoCloseable {
  static final Duration REFRESH = Duration.ofSeconds(10);

  private static final Logger LOG = Logger.getLogger(ExternalNameResolver.class);
  private static final int THREADS = 4;

  /** For how long a name's first lookup may hold back the report. */
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(2);

  interface Resolver {
    /** The final dot keeps the pod's search domains out of it. */
    Resolver SYSTEM =
        name -> Stream.of(InetAddress.getAllByName(name + ".")).map(IpAddress::of).toList();

    List<IpAddress> resolve(String name) throws UnknownHostException;
  }

  private final Resolver resolver;
  private final Duration refresh;
  private final Consumer<String> onChange;
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(THREADS, DaemonThreads.named("external-names"));
  private final Map<String, Lookup> lookups = new HashMap<>();

  ExternalNameResolver(Resolver resolver, Duration refresh, Consumer<String> onChange) {
    this.resolver = resolver;
    this.refresh = refresh;
    this.onChange = onChange;
  }

  /** Answers from memory, and follows the name from now on. */
  synchronized Set<IpPort> endpoints(RouteTarget.External target) {
    Lookup lookup = lookups.computeIfAbsent(target.dnsName(), Lookup::new);
    lookup.handedOut = lookup.answered;
    return lookup.addresses.stream()
        .flatMap(address -> IpPort.ifReachable(address, target.port()).stream())
        .collect(Collectors.toSet());
  }

  /** False while a new name's route answers 503 only because its first lookup is under way. */
  synchronized boolean isSettled() {
    return lookups.values().stream()
        .allMatch(
            each -> each.handedOut || System.nanoTime() - each.began > FIRST_ANSWER.toNanos());
  }

  /** From name to the code of an {@link ExternalNameFault}. */
  synchronized Map<String, String> faults() {
    return ExternalNameFault.bounded(
        lookups.entrySet().stream()
            .flatMap(
                each ->
                    each
                        .getValue()
                        .fault()
                        .map(fault -> Map.entry(each.getKey(), fault.code()))
                        .stream()));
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
    private Set<IpAddress> addresses = Set.of();
    private boolean answered;
    private boolean handedOut;
    private boolean failing;

    Lookup(String name) {
      // An address needs no thread, which may all be waiting for DNS.
      Optional<IpAddress> literal = IpAddress.parse(name);
      literal.ifPresent(address -> addresses = Set.of(address));
      answered = literal.isPresent();
      schedule =
          answered
              ? CompletableFuture.completedFuture(name)
              : threads.scheduleWithFixedDelay(
                  () -> run(name), 0, refresh.toMillis(), TimeUnit.MILLISECONDS);
    }

    Optional<ExternalNameFault> fault() {
      if (addresses.isEmpty()) {
        return Optional.of(ExternalNameFault.NOT_RESOLVED).filter(unused -> answered);
      }
      return addresses.stream().anyMatch(IpAddress::isSafeTarget)
          ? Optional.of(ExternalNameFault.STALE).filter(unused -> failing)
          : Optional.of(ExternalNameFault.FORBIDDEN);
    }

    private void run(String name) {
      Optional<Set<IpAddress>> answer = Optional.empty();
      try {
        answer = Optional.of(Set.copyOf(resolver.resolve(name)));
      } catch (UnknownHostException e) {
        // The JDK does not tell a name that is gone from a resolver that is down.
        if (!failing) {
          LOG.warnf("Cannot resolve %s; its last addresses, if any, stay in use", name);
        }
      }
      boolean changed;
      synchronized (ExternalNameResolver.this) {
        changed = !answered || !answer.orElse(addresses).equals(addresses);
        addresses = answer.orElse(addresses);
        answered = true;
        failing = answer.isEmpty();
      }
      if (changed) {
        onChange.accept(name);
      }
    }
  }
}
