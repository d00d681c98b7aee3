package dev.portico.proxy.config;

import static java.util.Objects.requireNonNull;

import dev.portico.problem.ObjectKey;
import dev.portico.routing.Filter;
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
final class HostCertificates {
  /** The part of a virtual host that bears on certificates. */
  private record Claim(
      Set<String> namespaces, Optional<ObjectKey> secret, Optional<String> clientCa) {}

  private final KeyPairStore keyPairs;
  private final CrtList crtList;
  private final TlsFiles files;
  private final Map<Host, Claim> claims = new HashMap<>();
  private final Map<Host, Set<Host>> underWildcard = new HashMap<>();
  private final Map<ObjectKey, Set<Host>> claimants = new HashMap<>();

  /** Each host's own pair. It stays while the Secret that is to replace it is not usable. */
  private final Map<Host, PairInUse> inUse = new HashMap<>();

  private final PemBundle selfSigned;
  private Optional<ObjectKey> defaultSecret = Optional.empty();
  private PemBundle defaultPair;

  private record PairInUse(ObjectKey secret, PemBundle pair) {}

  HostCertificates(KeyPairStore keyPairs, CrtList crtList, TlsFiles files, PemBundle selfSigned) {
    this.files = files;
    this.keyPairs = keyPairs;
    this.crtList = crtList;
    this.selfSigned = selfSigned;
    this.defaultPair = selfSigned;
  }

  CrtList.Update update(
      List<VirtualHost> hosts,
      Optional<ObjectKey> newDefault,
      Set<String> changedCopies,
      boolean retryTls) {
    Set<ObjectKey> maybeUnwanted = new HashSet<>();
    Set<Host> changed = new HashSet<>();
    for (VirtualHost host : hosts) {
      Claim before = claims.get(host.host());
      Claim after =
          host.choosesCertificate()
              ? new Claim(
                  host.namespaces(),
                  host.keyPair(),
                  host.filters()
                      .find(Filter.ClientCertificate.class)
                      .map(Filter.ClientCertificate::caBundle))
              : null;
      if (!Objects.equals(before, after)) {
        removeClaim(host.host()).ifPresent(maybeUnwanted::add);
        Optional.ofNullable(after).ifPresent(claim -> addClaim(host.host(), claim));
        changed.add(host.host());
      }
    }
    if (!newDefault.equals(defaultSecret)) {
      defaultSecret.ifPresent(maybeUnwanted::add);
      newDefault.ifPresent(keyPairs::want);
      defaultSecret = newDefault;
    }
    maybeUnwanted.stream()
        .filter(secret -> !claimants.containsKey(secret))
        .filter(secret -> !defaultSecret.equals(Optional.of(secret)))
        .forEach(keyPairs::forget);
    keyPairs
        .refresh(changedCopies)
        .forEach(secret -> changed.addAll(Multimaps.get(claimants, secret)));
    changed.forEach(this::choosePair);

    PemBundle oldDefault = defaultPair;
    defaultPair =
        defaultSecret.map(secret -> keyPairs.get(secret).orElse(oldDefault)).orElse(selfSigned);
    Set<Host> affected = new HashSet<>(changed);
    if (retryTls || changed.contains(Host.ANY) || !defaultPair.equals(oldDefault)) {
      affected.addAll(claims.keySet());
    }
    changed.forEach(host -> affected.addAll(Multimaps.get(underWildcard, host)));
    affected.remove(Host.ANY);

    Map<Host, Optional<CrtList.Offer>> choices = new HashMap<>();
    affected.forEach(host -> choices.put(host, unlessInherited(host)));
    return crtList.update(choices, choose(Host.ANY));
  }

  private void addClaim(Host host, Claim claim) {
    claims.put(host, claim);
    host.wildcard().ifPresent(wildcard -> Multimaps.add(underWildcard, wildcard, host));
    claim.secret().ifPresent(secret -> Multimaps.add(claimants, secret, host));
    claim.secret().ifPresent(keyPairs::want);
  }

  /** Returns the Secret that the host wanted. */
  private Optional<ObjectKey> removeClaim(Host host) {
    Optional<ObjectKey> wanted = Optional.ofNullable(claims.remove(host)).flatMap(Claim::secret);
    host.wildcard().ifPresent(wildcard -> Multimaps.remove(underWildcard, wildcard, host));
    wanted.ifPresent(secret -> Multimaps.remove(claimants, secret, host));
    return wanted;
  }

  private void choosePair(Host host) {
    PairInUse before = inUse.remove(host);
    Claim claim = claims.get(host);
    if (claim == null || claim.secret().isEmpty()) {
      return;
    }
    ObjectKey secret = claim.secret().get();
    keyPairs
        .get(secret)
        .map(pair -> new PairInUse(secret, pair))
        .or(
            () ->
                Optional.ofNullable(before)
                    .filter(old -> claim.namespaces().contains(old.secret().namespace())))
        .ifPresent(pair -> inUse.put(host, pair));
  }

  /** Empty where HAProxy would do the same without a line for the host. */
  private Optional<CrtList.Offer> unlessInherited(Host host) {
    CrtList.Offer inherited = offer(host.wildcard().orElse(Host.ANY));
    return Optional.of(offer(host))
        .filter(own -> claims.containsKey(host) && !own.equals(inherited));
  }

  /** The catch-all has no line, so its clients cannot be asked for a certificate. */
  private CrtList.Offer offer(Host host) {
    return new CrtList.Offer(
        choose(host),
        Optional.ofNullable(claims.get(host))
            .filter(unused -> !host.isAny())
            .flatMap(Claim::clientCa)
            .filter(files::isUsable)
            .map(TlsFiles::fileName));
  }

  /** {@link Router#keyPair}, among the pairs that are usable, and for patterns as well as names. */
  private PemBundle choose(Host host) {
    List<Host> candidates =
        Stream.of(Optional.of(host), host.wildcard(), Optional.of(Host.ANY))
            .flatMap(Optional::stream)
            .filter(claims::containsKey)
            .toList();
    for (Host candidate : candidates) {
      PairInUse own = inUse.get(candidate);
      Set<String> owners = requireNonNull(claims.get(candidates.get(0))).namespaces();
      if (own != null && owners.contains(own.secret().namespace())) {
        return own.pair();
      }
    }
    return defaultPair;
  }
}
