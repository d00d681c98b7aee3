package dev.portico.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The password hashes of a Secret.
 *
 * @param hashes by user
 * @param unusable the users whose hash is of an unknown kind, or would take too long to check
 */
public record PasswordFile(Map<String, String> hashes, List<String> unusable) {
  public static final String KEY = "auth";
  public static final PasswordFile EMPTY = new PasswordFile(Map.of(), List.of());

  /** For messages. */
  public static final String KINDS =
      "apr1, bcrypt up to cost 14, SHA-256 or SHA-512 crypt below a million rounds, MD5 or DES"
          + " crypt, {SHA}, {SSHA} or {PLAIN}";

  private static final Pattern HASH =
      Pattern.compile(
          "\\$(apr1|1)\\$[./\\w]{1,8}\\$[./\\w]{22}|\\$2[aby]\\$(0[4-9]|1[0-4])\\$[./\\w]{53}|\\$[56]\\$(rounds=\\d{4,6}\\$)?[./\\w]{1,16}\\$[./\\w]{43,86}"
              + "|\\{S?SHA}[A-Za-z0-9+/=]{28,128}|\\{PLAIN}.{1,256}|[./A-Za-z0-9]{13}");

  public static PasswordFile of(Map<String, String> secretData, boolean keyPerUser) {
    return keyPerUser ? ofKeys(secretData) : ofLines(secretData);
  }

  /** Takes the data of a Secret with htpasswd lines. The first line for a user counts. */
  public static PasswordFile ofLines(Map<String, String> secretData) {
    return of(
        decode(secretData.getOrDefault(KEY, ""))
            .replace("\uFEFF", "")
            .lines()
            .map(String::strip)
            .filter(line -> !line.startsWith("#") && line.contains(":"))
            .map(line -> line.split(":", 3))
            .map(parts -> Map.entry(parts[0], parts[1])));
  }

  /** Takes the data of a Secret with a key for each user. */
  private static PasswordFile ofKeys(Map<String, String> secretData) {
    return of(
        new TreeMap<>(secretData)
            .entrySet().stream()
                .map(entry -> Map.entry(entry.getKey(), decode(entry.getValue()).strip())));
  }

  /** Whether a Secret's value, still in base64, is one user's hash. */
  public static boolean isHash(String value) {
    return value.length() <= 512 && HASH.matcher(decode(value).strip()).matches();
  }

  /** As {@link #ofLines} reads it. */
  public Map<String, String> secretData() {
    String lines =
        hashes.entrySet().stream()
            .map(user -> user.getKey() + ":" + user.getValue() + "\n")
            .collect(Collectors.joining("", "# user:hash\n", ""));
    return Map.of(KEY, Base64.getEncoder().encodeToString(lines.getBytes(UTF_8)));
  }

  /** Keeps the hashes out of logs. */
  @Override
  public String toString() {
    return hashes.size() + " users";
  }

  private static PasswordFile of(Stream<Map.Entry<String, String>> entries) {
    Map<String, String> hashes = new TreeMap<>();
    Set<String> unusable = new TreeSet<>();
    entries.forEach(
        entry -> {
          if (!HASH.matcher(entry.getValue()).matches()) {
            unusable.add(entry.getKey());
          } else if (!unusable.contains(entry.getKey())) {
            hashes.putIfAbsent(entry.getKey(), entry.getValue());
          }
        });
    unusable.removeAll(hashes.keySet());
    return new PasswordFile(hashes, List.copyOf(unusable));
  }

  private static String decode(String base64) {
    return new String(Base64.getMimeDecoder().decode(base64), UTF_8);
  }
}
