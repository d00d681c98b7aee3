package dev.portico.proxy.config;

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
  private final ConfigSources sources;
  private final Function<PemBundle, PemCheck> check;
  private final Map<String, PemBundle> restored = new HashMap<>();
  private final Map<String, ObjectKey> wantedByCopyName = new HashMap<>();
  private final Map<ObjectKey, PemBundle> good = new HashMap<>();
  private final Set<ObjectKey> unchecked = new HashSet<>();
  private final SortedSet<ObjectKey> pending = new TreeSet<>();
  private final SortedMap<ObjectKey, String> refused = new TreeMap<>();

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

  Optional<PemBundle> get(ObjectKey secret) {
    return Optional.ofNullable(good.get(secret));
  }

  void want(ObjectKey secret) {
    String copyName = StoredNames.keyPairCopy(secret);
    if (wantedByCopyName.put(copyName, secret) == null) {
      Optional.ofNullable(restored.get(copyName)).ifPresent(bundle -> good.put(secret, bundle));
      unchecked.add(secret);
    }
  }

  void forget(ObjectKey secret) {
    wantedByCopyName.remove(StoredNames.keyPairCopy(secret));
    good.remove(secret);
    unchecked.remove(secret);
    pending.remove(secret);
    refused.remove(secret);
  }

  /** Tries what is newly wanted or has changed. Returns the Secrets that have a new good pair. */
  Set<ObjectKey> refresh(Set<String> changedCopies) {
    restored.clear();
    changedCopies.stream()
        .map(wantedByCopyName::get)
        .filter(Objects::nonNull)
        .forEach(unchecked::add);
    Set<ObjectKey> renewed = new HashSet<>();
    for (ObjectKey secret : List.copyOf(unchecked)) {
      unchecked.remove(secret);
      pending.remove(secret);
      refused.remove(secret);
      Optional<Parsed<PemBundle>> copy = sources.keyPair(StoredNames.keyPairCopy(secret));
      if (copy.isEmpty() && !good.containsKey(secret)) {
        pending.add(secret);
      }
      copy.flatMap(parsed -> parsed.orReport(fault -> refused.put(secret, "The key pair " + fault)))
          .filter(bundle -> !bundle.equals(good.get(secret)) && accept(secret, bundle))
          .ifPresent(bundle -> renewed.add(secret));
    }
    return renewed;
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
      unchecked.add(secret);
      pending.add(secret);
    }
    return false;
  }
}
