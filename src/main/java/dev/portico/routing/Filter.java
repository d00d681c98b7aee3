package dev.portico.routing;

import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happens to a route's requests. Filters act in the order in which they are declared
 * here, whatever their order in a table, so none can answer before a protection has.
 */
public sealed interface Filter {
  /**
   * Clients from elsewhere get 403.
   *
   * @param id a hash of the ranges, so that hundreds of routes can share and compare them cheaply
   */
  record SourceRanges(List<Cidr> allow, String id) implements Filter {
    public SourceRanges(List<Cidr> allow) {
      this(allow, StoredNames.digest(allow.toString(), 32));
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof SourceRanges ranges && id.equals(ranges.id);
    }

    @Override
    public int hashCode() {
      return id.hashCode();
    }
  }

  /** Requests without TLS are redirected with this status, or get 403 if there is none. */
  record RequireHttps(Optional<Integer> redirectCode) implements Filter {}

  /** For responses over TLS. */
  record Hsts(int maxAgeSeconds, boolean includeSubdomains, boolean preload) implements Filter {
    /** The value of Strict-Transport-Security. */
    public String header() {
      return "max-age="
          + maxAgeSeconds
          + (includeSubdomains ? ";includeSubDomains" : "")
          + (preload ? ";preload" : "");
    }
  }

  /** How long a backend, or a WebSocket, may stay silent. */
  record Timeouts(Optional<Duration> response, Optional<Duration> tunnel) implements Filter {}

  /**
   * Answers every preflight with 204, and replaces the backend's Access-Control headers.
   *
   * @param origins in lower case; a star stands for all, or in a host for one label or more
   */
  record Cors(
      List<String> origins,
      List<String> methods,
      List<String> headers,
      List<String> exposed,
      boolean credentials,
      int maxAgeSeconds)
      implements Filter {
    public boolean allows(String origin) {
      String given = origin.toLowerCase(Locale.ROOT);
      return origins.stream()
          .anyMatch(
              each ->
                  each.equals("*")
                      || given.matches(each.replace(".", "\\.").replace("*", "[-a-z0-9.]+")));
    }
  }

  /**
   * Each part that is empty is the request's own.
   *
   * @param suffix what follows the path, in place of the request's query
   */
  record Redirect(
      int code,
      Optional<String> scheme,
      Optional<Host> host,
      Optional<Integer> port,
      Optional<PathRewrite> path,
      Optional<String> suffix)
      implements Filter {
    /** Empty where the request is refused with 400. */
    public Optional<String> location(HttpRequest request, boolean https, PathMatch match) {
      String newScheme = scheme.orElse(https ? "https" : "http");
      String authority = request.host();
      if (scheme.isPresent() || host.isPresent() || port.isPresent()) {
        int usual = newScheme.equals("https") ? 443 : 80;
        authority =
            host.map(Host::name).orElse(authority.replaceFirst(":\\d*$", ""))
                + port.filter(number -> number != usual).map(number -> ":" + number).orElse("");
      }
      String start = newScheme + "://" + authority;
      return path.map(rewrite -> rewrite.apply(match, request.path().normalized()))
          .orElse(Optional.of(request.path().forwarded()))
          .map(newPath -> start + newPath + suffix.orElse(request.query()));
    }
  }

  /** Answers without a backend. */
  record FixedResponse(int status, String contentType, String body) implements Filter {
    /** People use one such to keep everybody from a path, so it counts as a protection. */
    public boolean refuses() {
      return status >= 400;
    }
  }

  /** The query stays. */
  record Rewrite(PathRewrite path) implements Filter {}

  /** These come after the forwarding headers, and so can change them. */
  record RequestHeaders(HeaderChanges changes) implements Filter {}

  /** Also for a response that the load balancer makes, once the protections are passed. */
  record ResponseHeaders(HeaderChanges changes) implements Filter {}
}
