package dev.portico.kube.client;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a request asks for, in the API server's terms.
 *
 * @param resource such as "ingresses.networking.k8s.io"; a subresource counts as its resource
 */
record ApiRequest(String verb, String resource) {
  static final String CREATE = "create";
  static final String LEASES = "leases.coordination.k8s.io";

  private static final Pattern PATH =
      Pattern.compile(
          "(?:/api/v1|/apis/(?<group>[^/]+)/v[^/]+)(?:/namespaces/[^/]+(?=/[^/]))?/(?<plural>[^/]+)(?<name>/.+)?$");

  static ApiRequest of(String method, URI uri) {
    Matcher path = PATH.matcher(uri.getPath());
    if (!path.find()) {
      return new ApiRequest(method.toLowerCase(Locale.ROOT), uri.getPath());
    }
    String group = path.group("group");
    String read = requireNonNullElse(uri.getQuery(), "").contains("watch=true") ? "watch" : "list";
    String verb =
        switch (method) {
          case "GET" -> path.group("name") == null ? read : "get";
          case "POST" -> CREATE;
          case "PUT" -> "update";
          default -> method.toLowerCase(Locale.ROOT);
        };
    return new ApiRequest(verb, path.group("plural") + (group == null ? "" : "." + group));
  }

  /** A late renewal is worthless, so a Lease's holder repeats it by its own clock. */
  boolean renewsLease() {
    return resource.equals(LEASES) && !verb.equals("list") && !verb.equals("watch");
  }
}
