package dev.portico.proxy.config;

import dev.portico.api.NamespaceQueue;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * The last good key pair of each Secret that is wanted. HAProxy tries each pair before it is used,
 * so a bad one can fail neither an update nor a reload.
 */
public final class KeyPairStore {
  /** Each takes some milliseconds, for which other changes wait. */
  private static final int CHECKS_AT_ONCE = 4;

  private final ConfigSources sources;
  private final Function<PemBundle, PemCheck> check;
  private final Map<String, PemBundle> restored = new HashMap<>();
  private final Map<String, ObjectKey> wantedByCopyName = new HashMap<>();
  private final Map<ObjectKey, PemBundle> good = new HashMap<>();
  private final Set<ObjectKey> unchecked = new HashSet<>();
  private final NamespaceQueue<ObjectKey> checkOrder = new NamespaceQueue<>();

  /** Those that HAProxy could not be asked about. */
  private final Set<ObjectKey> undecided = new HashSet<>();

  private final SortedSet<ObjectKey> pending = new TreeSet<>();
  private final SortedMap<ObjectKey, String> refused = new TreeMap<>();
  private boolean first = true;

  /** Takes the pairs that an earlier run served, which count as good. */
  public KeyPairStore(
      ConfigSources sources, Function<PemBundle, PemCheck> check, Collection<PemBundle> lastGood) {
    this.sources = sources;
    this.check = check;
    lastGood.forEach(bundle -> restored.put(bundle.owner(), bundle));
  }

  /** The first few Secrets whose copy has not been seen. */
  public List<String> pending(int limit) {
    return pending.stream().limit(limit).map(ObjectKey::toString).toList();
  }

  /** The first few Secrets whose newest pair is not served, with the reason. */
  public Map<String, String> refused(int limit) {
    Map<String, String> first = new TreeMap<>();
    refused.entrySet().stream()
        .limit(limit)
        .forEach(entry -> first.put(entry.getKey().toString(), entry.getValue()));
    return first;
  }

  /** Whether some pairs have been left for the next batch. */
  public boolean hasUnchecked() {
    return !unchecked.isEmpty();
  }

  Optional<PemBundle> get(ObjectKey secret) {
    return Optional.ofNullable(good.get(secret));
  }

  void want(ObjectKey secret) {
    String copyName = StoredNames.keyPairCopy(secret);
    if (wantedByCopyName.put(copyName, secret) == null) {
      Optional.ofNullable(restored.get(copyName)).ifPresent(bundle -> good.put(secret, bundle));
      enqueue(secret);
    }
  }

  void forget(ObjectKey secret) {
    wantedByCopyName.remove(StoredNames.keyPairCopy(secret));
    good.remove(secret);
    unchecked.remove(secret);
    undecided.remove(secret);
    pending.remove(secret);
    refused.remove(secret);
  }

  /**
   * Tries what is newly wanted or has changed: everything in the first batch, and later a few at a
   * time. Returns the Secrets that have a new good pair.
   */
  Set<ObjectKey> refresh(Set<String> changedCopies) {
    restored.clear();
    changedCopies.stream()
        .map(wantedByCopyName::get)
        .filter(Objects::nonNull)
        .forEach(this::enqueue);
    undecided.forEach(this::enqueue);
    undecided.clear();
    Set<ObjectKey> renewed = new HashSet<>();
    for (int checks = 0; !checkOrder.isEmpty() && (first || checks < CHECKS_AT_ONCE); ) {
      ObjectKey secret = checkOrder.poll().orElseThrow();
      if (unchecked.remove(secret)) {
        checks++;
        if (renew(secret)) {
          renewed.add(secret);
        }
      }
    }
    first = false;
    return renewed;
  }

  private void enqueue(ObjectKey secret) {
    if (unchecked.add(secret)) {
      checkOrder.add(secret.namespace(), secret);
    }
  }

  private boolean renew(ObjectKey secret) {
    pending.remove(secret);
    refused.remove(secret);
    Optional<Parsed<PemBundle>> copy = sources.keyPair(StoredNames.keyPairCopy(secret));
    if (copy.isEmpty() && !good.containsKey(secret)) {
      pending.add(secret);
    }
    return copy.flatMap(
            parsed -> parsed.orReport(fault -> refused.put(secret, "The key pair " + fault)))
        .filter(bundle -> !bundle.equals(good.get(secret)) && accept(secret, bundle))
        .isPresent();
  }

  private boolean accept(ObjectKey secret, PemBundle bundle) {
    PemCheck result = check.apply(bundle);
    if (result instanceof PemCheck.Accepted) {
      good.put(secret, bundle);
      return true;
    }
    if (result instanceof PemCheck.Refused refusal) {
      refused.put(secret, refusal.reason());
    } else {
      undecided.add(secret);
      pending.add(secret);
    }
    return false;
  }
}
