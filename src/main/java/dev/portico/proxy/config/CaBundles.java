package dev.portico.proxy.config;

import dev.portico.api.StoredNames;
import dev.portico.routing.BackendTls;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The authorities that backends are verified against. Each is loaded into the running process
 * before any server names it, so one that HAProxy refuses can fail neither an update nor a reload.
 */
public final class CaBundles {
  /** Loads a file into the running process, and says what HAProxy made of it. */
  public interface Loader {
    PemCheck load(String fileName, String pem);
  }

  private final Loader loader;
  private final Map<String, String> loaded = new HashMap<>();
  private final Set<String> refused = new HashSet<>();
  private boolean undecided;

  public CaBundles(Loader loader) {
    this.loader = loader;
  }

  static String fileName(BackendTls tls) {
    return "ca." + StoredNames.digest(tls.caBundle(), 32) + ".pem";
  }

  boolean isUsable(BackendTls tls) {
    String name = fileName(tls);
    if (!loaded.containsKey(name) && !refused.contains(name)) {
      PemCheck result = loader.load(name, tls.caBundle());
      if (result instanceof PemCheck.Accepted) {
        loaded.put(name, tls.caBundle());
      } else if (result instanceof PemCheck.Refused) {
        refused.add(name);
      } else {
        undecided = true;
      }
    }
    return loaded.containsKey(name);
  }

  /** Whether HAProxy could not be asked about one since the last call. */
  boolean takeUndecided() {
    boolean was = undecided;
    undecided = false;
    return was;
  }

  boolean isEmpty() {
    return loaded.isEmpty() && refused.isEmpty();
  }

  /** Forgets all others, and returns the files among them that the process has. */
  List<String> retain(Set<String> fileNames) {
    List<String> unused =
        loaded.keySet().stream().filter(name -> !fileNames.contains(name)).toList();
    loaded.keySet().retainAll(fileNames);
    refused.retainAll(fileNames);
    return unused;
  }

  /** Contents by file name. */
  public Map<String, String> files() {
    return Map.copyOf(loaded);
  }
}
