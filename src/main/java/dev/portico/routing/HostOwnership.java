package dev.portico.routing;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.DomainPin;
import dev.portico.problem.ObjectKey;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides which namespace a host on a shared load balancer belongs to. */
public final class HostOwnership {
  static final Comparator<Contender> INCUMBENT_THEN_OLDEST =
      Comparator.comparing((Contender contender) -> contender.heldSince().isEmpty())
          .thenComparing(contender -> contender.heldSince().orElse(Instant.MAX))
          .thenComparing(Contender::created)
          .thenComparing(Contender::key);

  /** Someone who wants a host, and since when it has a stored claim to it, if it has. */
  public record Contender(ObjectKey key, Instant created, Optional<Instant> heldSince) {}

  /** The answer to one contender. */
  public sealed interface Outcome {
    record Granted() implements Outcome {}

    /** The class reserves the host, in the given field of its spec. */
    record Reserved(String classField) implements Outcome {}

    record Taken(ObjectKey holder) implements Outcome {}
  }

  private HostOwnership() {}

  public static Outcome decide(
      Host host, Contender asking, Collection<Contender> rivals, LoadBalancerClassSpec classSpec) {
    Optional<String> reservation = reservation(host, asking.key().namespace(), classSpec);
    if (reservation.isPresent()) {
      return new Outcome.Reserved(reservation.get());
    }
    if (classSpec.shareHosts()) {
      return new Outcome.Granted();
    }
    ObjectKey winner =
        Stream.concat(Stream.of(asking), rivals.stream())
            .filter(
                contender -> reservation(host, contender.key().namespace(), classSpec).isEmpty())
            .min(INCUMBENT_THEN_OLDEST)
            .orElse(asking)
            .key();
    return winner.namespace().equals(asking.key().namespace())
        ? new Outcome.Granted()
        : new Outcome.Taken(winner);
  }

  /** The field of the class that keeps the namespace from the host, if one does. */
  static Optional<String> reservation(
      Host host, String namespace, LoadBalancerClassSpec classSpec) {
    if (host.isAny()) {
      List<String> allowed = classSpec.catchAllNamespaces();
      return allowed.isEmpty() || allowed.contains(namespace)
          ? Optional.empty()
          : Optional.of("spec.catchAllNamespaces");
    }
    // A wildcard outside every pinned domain would still catch one that is pinned just below it.
    List<DomainPin> deciding =
        classSpec.domains().stream()
            .filter(pin -> host.isWithin(pin.domain()))
            .max(Comparator.comparingInt(pin -> pin.domain().length()))
            .map(List::of)
            .orElseGet(
                () -> classSpec.domains().stream().filter(pin -> catches(host, pin)).toList());
    return deciding.stream()
        .filter(pin -> !pin.namespaces().contains(namespace))
        .findFirst()
        .map(pin -> "spec.domains[" + classSpec.domains().indexOf(pin) + "]");
  }

  private static boolean catches(Host host, DomainPin pin) {
    return Host.parse(pin.domain()).ifValid().filter(host::covers).isPresent();
  }
}
