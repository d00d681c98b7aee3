package dev.portico.proxy.config;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The authorities that backends are verified against or that clients are told of, and the key pairs
 * for backends. Each is loaded into the running process before anything names it, so one that
 * HAProxy refuses can fail neither an update nor a reload.
 */
public final class TlsFiles {
  /** Loads a file into the running process, and says what HAProxy made of it. */
  public interface Loader {
    PemCheck load(String fileName, String pem);
  }

  private static final String KEY_PAIR = "client.";

  private final Loader loader;
  private final Map<String, String> loaded = new HashMap<>();
  private final Map<String, String> refused = new HashMap<>();
  private boolean undecided;

  public TlsFiles(Loader loader) {
    this.loader = loader;
  }

  /** It changes with the content. */
  static String fileName(String caBundle) {
    return "ca." + StoredNames.digest(caBundle, 32) + ".pem";
  }

  /** A renewal replaces the content, so that no server has to be made anew. */
  static String fileName(ObjectKey keyPair) {
    return KEY_PAIR + StoredNames.keyPairCopy(keyPair) + ".pem";
  }

  public static boolean isKeyPair(String fileName) {
    return fileName.startsWith(KEY_PAIR);
  }

  boolean isUsable(String caBundle) {
    return load(fileName(caBundle), caBundle);
  }

  /** The last good one stays. */
  boolean isUsable(ObjectKey secret, Optional<PemBundle> keyPair) {
    keyPair.ifPresent(pair -> load(fileName(secret), pair.text()));
    return loaded.containsKey(fileName(secret));
  }

  private boolean load(String name, String pem) {
    if (!pem.equals(loaded.get(name)) && !pem.equals(refused.get(name))) {
      PemCheck result = loader.load(name, pem);
      if (result instanceof PemCheck.Accepted) {
        loaded.put(name, pem);
      } else if (result instanceof PemCheck.Refused) {
        refused.put(name, pem);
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
    refused.keySet().retainAll(fileNames);
    return unused;
  }

  /** Contents by file name. */
  public Map<String, String> files() {
    return Map.copyOf(loaded);
  }
}
