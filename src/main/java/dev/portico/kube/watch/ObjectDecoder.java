package dev.portico.kube.watch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;

/** Decodes objects one by one, so that one that cannot be read does not take the others with it. */
final class ObjectDecoder<T extends HasMetadata> {
  private static final Logger LOG = Logger.getLogger(ObjectDecoder.class);

  private final WatchSpec<T> spec;
  private final ObjectMapper json;
  private final Set<ObjectKey> unreadable = ConcurrentHashMap.newKeySet();

  ObjectDecoder(WatchSpec<T> spec, ObjectMapper json) {
    this.spec = spec;
    this.json = json;
  }

  static ObjectKey key(JsonNode object) {
    JsonNode metadata = object.path("metadata");
    return new ObjectKey(metadata.path("namespace").asText(), metadata.path("name").asText());
  }

  static long revision(JsonNode object) {
    return object.path("metadata").path("resourceVersion").asLong();
  }

  Optional<T> decode(JsonNode tree) {
    ObjectKey key = key(tree);
    try {
      T object = json.treeToValue(tree, spec.type());
      spec.prune().accept(object);
      unreadable.remove(key);
      return Optional.of(object);
    } catch (JsonProcessingException | RuntimeException e) {
      if (unreadable.add(key)) {
        LOG.warnf(
            "Cannot read %s %s%s. Its last readable version, if any, stays in force until it is"
                + " corrected.",
            spec.resource(), key, where(e));
      }
      return Optional.empty();
    }
  }

  void forget(ObjectKey key) {
    unreadable.remove(key);
  }

  void forgetAllBut(Set<ObjectKey> present) {
    unreadable.retainAll(present);
  }

  int unreadableCount() {
    return unreadable.size();
  }

  // The exception's message would quote the value, which may be a secret.
  private static String where(Exception e) {
    if (!(e instanceof JsonMappingException mapping)) {
      return " (" + e.getClass().getSimpleName() + ")";
    }
    return mapping.getPath().stream()
        .map(
            step ->
                step.getFieldName() == null
                    ? "[" + step.getIndex() + "]"
                    : "." + step.getFieldName())
        .collect(Collectors.joining("", " at ", ""));
  }
}
