package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * An object that should exist.
 *
 * @param spec for a Secret, its data
 * @param deferred whether its spec is still incomplete, so that it is neither written nor deleted
 */
public record DesiredObject(
    CloudKind kind,
    String name,
    ObjectNode spec,
    Map<String, String> annotations,
    boolean deferred) {

  static DesiredObject of(CloudKind kind, String name, ObjectNode spec) {
    // Config Connector would write the field itself.
    return new DesiredObject(
        kind,
        name,
        kind == CloudKind.SECRET ? spec : spec.put("resourceID", name),
        Map.of(),
        false);
  }

  DesiredObject withAnnotation(String key, String value) {
    Map<String, String> more = new TreeMap<>(annotations);
    more.put(key, value);
    return new DesiredObject(kind, name, spec, more, deferred);
  }

  DesiredObject deferredIf(boolean condition) {
    return new DesiredObject(kind, name, spec, annotations, condition);
  }

  Set<String> references() {
    return JsonSpecs.references(spec);
  }

  /** Keeps a private key out of logs. */
  @Override
  public String toString() {
    return kind + " " + name;
  }
}
