package dev.portico.balancer.gcp.plan;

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
public record Wanted(
    CloudKind kind, String name, ObjectNode spec, Map<String, String> notes, boolean deferred) {

  static Wanted of(CloudKind kind, String name, ObjectNode spec) {
    // Config Connector would write the field itself.
    return new Wanted(
        kind,
        name,
        kind == CloudKind.SECRET ? spec : spec.put("resourceID", name),
        Map.of(),
        false);
  }

  Wanted noting(String key, String value) {
    Map<String, String> more = new TreeMap<>(notes);
    more.put(key, value);
    return new Wanted(kind, name, spec, more, deferred);
  }

  Wanted deferredIf(boolean condition) {
    return new Wanted(kind, name, spec, notes, condition);
  }

  Set<String> references() {
    return Specs.references(spec);
  }

  /** Keeps a private key out of logs. */
  @Override
  public String toString() {
    return kind + " " + name;
  }
}
