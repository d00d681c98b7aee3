package dev.portico.operator.loadbalancer.gcp.resources;

import java.util.Set;

/** A write that is safe now. */
public sealed interface CloudWrite {
  CloudKind kind();

  String name();

  /** Creates or updates. See {@link StateAnnotations#DROPPED}. */
  record Write(DesiredObject wanted, Set<String> dropped) implements CloudWrite {
    @Override
    public CloudKind kind() {
      return wanted.kind();
    }

    @Override
    public String name() {
      return wanted.name();
    }
  }

  /** Removes an object that exists. */
  sealed interface Removal extends CloudWrite {
    ObservedObject found();

    @Override
    default CloudKind kind() {
      return found().kind();
    }

    @Override
    default String name() {
      return found().name();
    }
  }

  /** Deletes an object that nothing refers to, and its cloud resource if it owns one. */
  record Delete(ObservedObject found) implements Removal {}

  /** Deletes only the object, so that it can be made again with a field that cannot be edited. */
  record Abandon(ObservedObject found) implements Removal {}
}
