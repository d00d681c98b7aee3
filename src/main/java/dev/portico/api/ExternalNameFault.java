package dev.portico.api;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What can be wrong with the addresses of an ExternalName, worst first. */
public enum ExternalNameFault {
  FORBIDDEN(
      Reason.EXTERNAL_NAME_FORBIDDEN,
      "leads only to loopback, link-local, multicast or unspecified addresses, so its requests get"
          + " 503",
      "Point spec.externalName at another host"),
  NOT_RESOLVED(
      Reason.EXTERNAL_NAME_NOT_RESOLVED,
      "does not resolve in the load balancer's pods, so its requests get 503",
      "Add the name to DNS, or correct spec.externalName, to which no search domain is added"),
  STALE(
      Reason.EXTERNAL_NAME_STALE,
      "no longer resolves in the load balancer's pods; its last addresses are still used",
      "Check the name's DNS records, and the cluster's DNS");

  /** Bounds a report, since all pods share one ConfigMap. */
  private static final int MAX_CHARACTERS = 8192;

  private final Reason reason;

  private final String predicate;
  private final String remedy;

  ExternalNameFault(Reason reason, String predicate, String remedy) {
    this.reason = reason;

    this.predicate = predicate;
    this.remedy = remedy;
  }

  /** Empty for a code of a later release. */
  public static Optional<ExternalNameFault> of(@Nullable String code) {
    return Arrays.stream(values()).filter(fault -> fault.code().equals(code)).findFirst();
  }

  /** From name to code: the worst fault of each name, for as many names as fit. */
  public static Map<String, String> bounded(Stream<Map.Entry<String, String>> codesByName) {
    Map<String, String> kept = new TreeMap<>();
    Comparator<Map.Entry<String, String>> worstFirst =
        Comparator.comparing(entry -> of(entry.getValue()).orElse(STALE));
    int length = 0;
    for (Map.Entry<String, String> entry :
        codesByName.sorted(worstFirst.thenComparing(Map.Entry.comparingByKey())).toList()) {
      int more = entry.getKey().length() + entry.getValue().length();
      if (length + more <= MAX_CHARACTERS && !kept.containsKey(entry.getKey())) {
        kept.put(entry.getKey(), entry.getValue());
        length += more;
      }
    }
    return kept;
  }

  /** The problem of a Service that has this name. */
  public Problem in(ObjectKey service, String externalName) {
    return reason.at(
        new ObjectField("Service", service, "spec.externalName"),
        ObjectField.quote(externalName) + " " + predicate,
        remedy);
  }

  /** The problem of a URL that has this host. */
  public Problem inUrl(ObjectField field, String host) {
    return reason.at(
        field,
        "the URL's host "
            + ObjectField.quote(host)
            + " "
            + predicate.replace("so its requests get 503", "so it cannot be called"),
        "Correct the name, to which no search domain is added, or add it to DNS");
  }

  public String code() {
    return reason.code();
  }
}
