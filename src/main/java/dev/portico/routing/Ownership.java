package dev.portico.routing;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.DomainPin;
import dev.portico.api.ObjectKey;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides which namespace a host on a shared load balancer belongs to. */
public final class Ownership {
  private static final Comparator<Contender> INCUMBENT_THEN_OLDEST =
      Comparator.comparing((Contender contender) -> !contender.holds())
          .thenComparing(Contender::created)
          .thenComparing(Contender::key);

  /** Someone who wants a host, and whether it has a stored claim to it. */
  public record Contender(ObjectKey key, Instant created, boolean holds) {}

  /** The answer to one contender. */
  public sealed interface Verdict {
    record Granted() implements Verdict {}

    /** The class reserves the host, in the given field of its spec. */
    record Reserved(String classField) implements Verdict {}

    record Taken(ObjectKey holder) implements Verdict {}
  }

  private Ownership() {}

  public static Verdict decide(
      Host host, Contender asking, Collection<Contender> rivals, LoadBalancerClassSpec rules) {
    Optional<String> reservation = reservation(host, asking.key().namespace(), rules);
    if (reservation.isPresent()) {
      return new Verdict.Reserved(reservation.get());
    }
    if (rules.shareHosts()) {
      return new Verdict.Granted();
    }
    ObjectKey winner =
        Stream.concat(Stream.of(asking), rivals.stream())
            .filter(contender -> reservation(host, contender.key().namespace(), rules).isEmpty())
            .min(INCUMBENT_THEN_OLDEST)
            .orElse(asking)
            .key();
    return winner.namespace().equals(asking.key().namespace())
        ? new Verdict.Granted()
        : new Verdict.Taken(winner);
  }

  private static Optional<String> reservation(
      Host host, String namespace, LoadBalancerClassSpec rules) {
    if (host.isAny()) {
      List<String> allowed = rules.catchAllNamespaces();
      return allowed.isEmpty() || allowed.contains(namespace)
          ? Optional.empty()
          : Optional.of("spec.catchAllNamespaces");
    }
    // A wildcard outside every pinned domain would still catch one that is pinned just below it.
    List<DomainPin> deciding =
        rules.domains().stream()
            .filter(pin -> host.isWithin(pin.domain()))
            .max(Comparator.comparingInt(pin -> pin.domain().length()))
            .map(List::of)
            .orElseGet(() -> rules.domains().stream().filter(pin -> catches(host, pin)).toList());
    return deciding.stream()
        .filter(pin -> !pin.namespaces().contains(namespace))
        .findFirst()
        .map(pin -> "spec.domains[" + rules.domains().indexOf(pin) + "]");
  }

  private static boolean catches(Host host, DomainPin pin) {
    return Host.parse(pin.domain()).ifValid().filter(host::covers).isPresent();
  }
}
