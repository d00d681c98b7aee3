package dev.portico.balancer.gcp.plan;

import java.util.List;
import java.util.Set;

/** The annotations in which Config Connector objects carry the provider's memory. */
public final class Notes {
  /** What the spec named before its last change, and the cloud names until that is applied. */
  static final String DROPPED = "portico.dev/dropped-references";

  /** On an address that a user named. Its cloud resource is never deleted. */
  static final String BORROWED = "portico.dev/borrowed";

  /** On a backend service or a certificate: the namespace or table that it serves. */
  static final String SERVES = "portico.dev/serves";

  /** On the URL map: the tables, in the order in which they joined. See {@link Roster}. */
  static final String MEMBERS = "portico.dev/members";

  /** On a health check: the ports that its backend needs of shared objects. See {@link Need}. */
  static final String NEEDS = "portico.dev/needs";

  /** Those that a plan sets. */
  static final Set<String> PLANNED = Set.of(BORROWED, SERVES, MEMBERS, NEEDS);

  private Notes() {}

  static List<String> words(String note) {
    return note.isEmpty() ? List.of() : List.of(note.split(" ", -1));
  }
}
