package dev.portico.dataplane.haproxy.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.ObjectKey;
import dev.portico.routing.Host;
import dev.portico.routing.VirtualHost;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the key pair for each host, and finds the hosts whose choice a change can affect. */
final class Certificates {
  /** The part of a virtual host that bears on certificates. */
  private record Claim(Set<String> namespaces, Optional<ObjectKey> secret) {}

  private final KeyRing ring;
  private final CrtList list;
  private final Map<Host, Claim> claims = new HashMap<>();
  private final Map<Host, Set<Host>> underWildcard = new HashMap<>();
  private final Map<ObjectKey, Set<Host>> claimants = new HashMap<>();

  /** Each host's own pair. It stays while the Secret that is to replace it is not usable. */
  private final Map<Host, Held> held = new HashMap<>();

  private final PemBundle selfSigned;
  private Optional<ObjectKey> defaultSecret = Optional.empty();
  private PemBundle defaultPair;

  private record Held(ObjectKey secret, PemBundle pair) {}

  Certificates(KeyRing ring, CrtList list, PemBundle selfSigned) {
    this.ring = ring;
    this.list = list;
    this.selfSigned = selfSigned;
    this.defaultPair = selfSigned;
  }

  CrtList.Update update(
      List<VirtualHost> hosts, Optional<ObjectKey> newDefault, Set<String> changedCopies) {
    Set<ObjectKey> maybeUnwanted = new HashSet<>();
    Set<Host> changed = new HashSet<>();
    for (VirtualHost host : hosts) {
      Claim before = claims.get(host.host());
      Claim after = host.isHeld() ? new Claim(host.namespaces(), host.keyPair()) : null;
      if (!Objects.equals(before, after)) {
        withdraw(host.host()).ifPresent(maybeUnwanted::add);
        Optional.ofNullable(after).ifPresent(claim -> enter(host.host(), claim));
        changed.add(host.host());
      }
    }
    if (!newDefault.equals(defaultSecret)) {
      defaultSecret.ifPresent(maybeUnwanted::add);
      newDefault.ifPresent(ring::want);
      defaultSecret = newDefault;
    }
    maybeUnwanted.stream()
        .filter(secret -> !claimants.containsKey(secret))
        .filter(secret -> !defaultSecret.equals(Optional.of(secret)))
        .forEach(ring::forget);
    ring.refresh(changedCopies).forEach(secret -> changed.addAll(Multimaps.get(claimants, secret)));
    changed.forEach(this::hold);

    PemBundle oldDefault = defaultPair;
    defaultPair =
        defaultSecret.map(secret -> ring.get(secret).orElse(oldDefault)).orElse(selfSigned);
    Set<Host> affected = new HashSet<>(changed);
    if (changed.contains(Host.ANY) || !defaultPair.equals(oldDefault)) {
      affected.addAll(claims.keySet());
    }
    changed.forEach(host -> affected.addAll(Multimaps.get(underWildcard, host)));
    affected.remove(Host.ANY);

    Map<Host, Optional<PemBundle>> choices = new HashMap<>();
    affected.forEach(host -> choices.put(host, unlessInherited(host)));
    return list.update(choices, choose(Host.ANY));
  }

  private void enter(Host host, Claim claim) {
    claims.put(host, claim);
    host.wildcard().ifPresent(wildcard -> Multimaps.add(underWildcard, wildcard, host));
    claim.secret().ifPresent(secret -> Multimaps.add(claimants, secret, host));
    claim.secret().ifPresent(ring::want);
  }

  /** Returns the Secret that the host wanted. */
  private Optional<ObjectKey> withdraw(Host host) {
    Optional<ObjectKey> wanted = Optional.ofNullable(claims.remove(host)).flatMap(Claim::secret);
    host.wildcard().ifPresent(wildcard -> Multimaps.remove(underWildcard, wildcard, host));
    wanted.ifPresent(secret -> Multimaps.remove(claimants, secret, host));
    return wanted;
  }

  private void hold(Host host) {
    Held before = held.remove(host);
    Claim claim = claims.get(host);
    if (claim == null || claim.secret().isEmpty()) {
      return;
    }
    ObjectKey secret = claim.secret().get();
    ring.get(secret)
        .map(pair -> new Held(secret, pair))
        .or(
            () ->
                Optional.ofNullable(before)
                    .filter(old -> claim.namespaces().contains(old.secret().namespace())))
        .ifPresent(pair -> held.put(host, pair));
  }

  /** Empty where HAProxy would choose the same pair without a line for the host. */
  private Optional<PemBundle> unlessInherited(Host host) {
    PemBundle inherited = choose(host.wildcard().orElse(Host.ANY));
    return Optional.of(choose(host)).filter(pair -> !pair.equals(inherited));
  }

  /** {@link Router#keyPair}, among the pairs that are usable, and for patterns as well as names. */
  private PemBundle choose(Host host) {
    List<Host> candidates =
        Stream.of(Optional.of(host), host.wildcard(), Optional.of(Host.ANY))
            .flatMap(Optional::stream)
            .filter(claims::containsKey)
            .toList();
    for (Host candidate : candidates) {
      Held own = held.get(candidate);
      Set<String> owners = requireNonNull(claims.get(candidates.get(0))).namespaces();
      if (own != null && owners.contains(own.secret().namespace())) {
        return own.pair();
      }
    }
    return defaultPair;
  }
}
