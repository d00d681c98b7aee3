package dev.portico.operator.ingress.translate;

import dev.portico.api.EmptyDefaults;
import dev.portico.api.StoredNames;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who holds an Ingress's contested hosts, as noted on that Ingress. In a restore it may arrive long
 * before the RouteTables. Its tenant can write anything here, so the note can only make an Ingress
 * wait, and never gives it a host.
 *
 * @param byHost the holding Ingress
 */
public record HostOwnersAnnotation(Map<String, ObjectKey> byHost) {
  /** How long a restored object waits for the rest of its backup. */
  public static final Duration RESTORE_TIME = Duration.ofMinutes(10);

  public static final HostOwnersAnnotation NONE = new HostOwnersAnnotation(Map.of());

  /** An object's annotations may have 256 KiB in all. */
  private static final int MAX_HOSTS = 100;

  public HostOwnersAnnotation {
    byHost = EmptyDefaults.orEmpty(byHost);
  }

  /** What was noted before the Ingress got a new UID, if that was a short while ago. */
  public static HostOwnersAnnotation ofRestored(Ingress ingress, Instant now) {
    String text = ingress.getMetadata().getAnnotations().get(StoredNames.HOST_HOLDERS_ANNOTATION);
    String uid = ingress.getMetadata().getUid();
    if (text == null || uid == null || text.startsWith(uid) || !isRecent(ingress, now)) {
      return NONE;
    }
    Map<String, ObjectKey> byHost = new HashMap<>();
    for (String entry : text.split(",", -1)) {
      int equals = entry.indexOf('=');
      ObjectKey holder = ObjectKey.parse(entry.substring(equals + 1));
      if (equals > 0
          && DnsNames.isLabel(holder.namespace())
          && DnsNames.isSubdomain(holder.name())) {
        byHost.put(entry.substring(0, equals), holder);
      }
    }
    return new HostOwnersAnnotation(byHost);
  }

  /** Whether a restore that created the object may still be going on. */
  public static boolean isRecent(HasMetadata object, Instant now) {
    return Instant.parse(object.getMetadata().getCreationTimestamp())
        .plus(RESTORE_TIME)
        .isAfter(now);
  }

  /** The holder, if it is of another namespace than this one. */
  public Optional<ObjectKey> otherThan(String namespace, String host) {
    return Optional.ofNullable(byHost.get(host))
        .filter(holder -> !holder.namespace().equals(namespace));
  }

  /** The hosts that this namespace holds. */
  Stream<String> heldBy(String namespace) {
    return byHost.keySet().stream().filter(host -> otherThan(namespace, host).isEmpty());
  }

  /** Null if there is nothing to note. */
  public @Nullable String annotation(Ingress ingress) {
    return byHost.isEmpty()
        ? null
        : byHost.entrySet().stream()
            .limit(MAX_HOSTS)
            .map(entry -> entry.getKey() + "=" + entry.getValue())
            .collect(Collectors.joining(",", ingress.getMetadata().getUid() + ",", ""));
  }
}
