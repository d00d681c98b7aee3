package dev.portico.operator.loadbalancer.gcp.resources;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The annotations in which the provider stores its state on Config Connector objects. */
public final class StateAnnotations {
  /** References that the last change removed. The cloud keeps them until it is applied. */
  static final String DROPPED = "portico.dev/dropped-references";

  /** On an object that only reads its cloud resource, which is therefore never deleted with it. */
  static final String BORROWED = "portico.dev/borrowed";

  /** On a backend service or a certificate: the namespace or table that it serves. */
  static final String SERVES = "portico.dev/serves";

  /** On the URL map: the tables, in the order in which they joined. See {@link GroupMembership}. */
  static final String MEMBERS = "portico.dev/members";

  /**
   * On the URL map: the namespaces that use each address or certificate. See {@link CloudNamePins}.
   */
  static final String NAME_USERS = "portico.dev/name-users";

  /**
   * On a health check: the ports that its backend needs of shared objects. See {@link
   * RequiredPort}.
   */
  static final String NEEDS = "portico.dev/needs";

  /** On a forwarding rule at an address that a user named: its IP. See {@link NamedAddress}. */
  static final String IP = "portico.dev/ip";

  /** On a backend service: the name of the Service behind it. */
  static final String SERVICE = "portico.dev/service";

  /** On the URL map: since when each change has been waiting. See {@link PropagationDelays}. */
  static final String DELAYS = "portico.dev/delays";

  /** On a managed certificate: "pending", and then when it was seen to be issued. */
  static final String ISSUED = "portico.dev/issued";

  /** Those that a plan sets. */
  static final Set<String> PLANNED =
      Set.of(BORROWED, SERVES, MEMBERS, NAME_USERS, NEEDS, IP, SERVICE, DELAYS, ISSUED);

  private StateAnnotations() {}

  static List<String> words(String annotation) {
    return annotation.isEmpty() ? List.of() : List.of(annotation.split(" ", -1));
  }

  /** Empty if somebody has garbled it. */
  static Optional<Instant> instant(String epochSeconds) {
    return Optional.of(epochSeconds)
        .filter(text -> text.matches("\\d{1,12}"))
        .map(text -> Instant.ofEpochSecond(Long.parseLong(text)));
  }
}
