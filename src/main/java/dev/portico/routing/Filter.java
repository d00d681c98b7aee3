package dev.portico.routing;

import dev.portico.api.AccessFilters;
import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import dev.portico.problem.ObjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happens to a route's requests. The order in which they act is fixed, whatever
 * their order in a table.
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
  record RequireHttps(Optional<Integer> redirectCode, boolean onlyWithTls, boolean dropSlash)
      implements Filter {}

  /** For responses over TLS. */
  record Hsts(int maxAgeSeconds, boolean includeSubdomains, boolean preload) implements Filter {
    /** The value of Strict-Transport-Security. */
    public String header() {
      return "max-age="
          + maxAgeSeconds
          + (includeSubdomains ? "; includeSubDomains" : "")
          + (preload ? "; preload" : "");
    }
  }

  /** How long a backend, or a WebSocket, may stay silent. */
  record Timeouts(Optional<Duration> response, Optional<Duration> tunnel) implements Filter {}

  /**
   * Answers every preflight with 204, and replaces the backend's Access-Control headers.
   *
   * @param origins in lower case; a star stands for all, or in a host for one label or more
   * @param eager see {@link dev.portico.api.RouteFilter.Cors}
   */
  record Cors(
      List<String> origins,
      List<String> methods,
      List<String> headers,
      List<String> exposed,
      boolean credentials,
      int maxAgeSeconds,
      boolean eager)
      implements Filter {
    public boolean allows(String origin) {
      String given = origin.toLowerCase(Locale.ROOT);
      return origins.stream()
          .anyMatch(
              each ->
                  each.equals("*")
                      || given.matches(
                          each.replace(".", "\\.")
                              .replace("*", eager ? "[-a-z0-9]+" : "[-a-z0-9.]+")));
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

  /** For responses with a status of 2xx or 3xx. */
  record SuccessHeaders(HeaderChanges changes) implements Filter {}

  /** Clients from there get 403. */
  record DeniedRanges(SourceRanges ranges) implements Filter {}

  /** The backend does not get the Authorization header. */
  record BasicAuth(ObjectKey secret, boolean keyPerUser, String realm) implements Filter {}

  /** See {@link AccessFilters.ExternalAuth}. */
  record ExternalAuth(
      SideRequest request,
      List<AccessFilters.CopiedHeader> copied,
      Optional<Template> signIn,
      boolean alwaysSetCookie)
      implements Filter {}

  /** One of the two kinds of authentication is enough, and clients from the ranges need none. */
  record SatisfyAny(Optional<SourceRanges> ranges) implements Filter {}

  /** See {@link AccessFilters.ClientCertificate}. */
  record ClientCertificate(
      String caBundle,
      String crl,
      AccessFilters.Verification verification,
      int depth,
      boolean forward,
      Optional<Template> errorPage,
      Optional<Regex> subject)
      implements Filter {}

  /** For each client's address. With 0 connections, those are not limited. */
  record RateLimit(
      String scope,
      List<AccessFilters.Rate> rates,
      int connections,
      Optional<SourceRanges> exempt,
      int status,
      int connectionsStatus)
      implements Filter {}

  /** A larger body gets 413. */
  record BodyLimit(long bytes) implements Filter {}

  /**
   * The first whose checks all hold acts. They come before every protection but a client's
   * certificate.
   */
  record Steps(List<RequestStep> steps) implements Filter {}

  /**
   * Takes some of a route's requests to another backend.
   *
   * @param target empty until the canary's route has been joined to the main one
   */
  record Canary(
      Optional<String> header,
      Optional<Regex> headerPattern,
      Optional<String> cookie,
      int weight,
      int total,
      boolean sticky,
      Optional<RouteTarget> target)
      implements Filter {
    Canary to(RouteTarget backend) {
      return new Canary(header, headerPattern, cookie, weight, total, sticky, Optional.of(backend));
    }
  }

  /** Nothing waits for the copy. */
  record Mirror(SideRequest request, boolean body) implements Filter {}

  /** See {@link dev.portico.api.ForwardingFilters.ErrorPages}. */
  record ErrorPages(SideRequest request, List<Integer> statuses, boolean withoutEndpoints)
      implements Filter {}

  /**
   * Names the cookie of backends that have one.
   *
   * @param attributes each after a semicolon
   * @param secure if not, it is Secure only over HTTPS
   */
  record SessionCookie(String name, Template attributes, boolean secure) implements Filter {}

  /** Replaces the client's address for backends that hash. */
  record Hash(Template key) implements Filter {}

  /** HAProxy's configuration names each parameter, so only these can be set. */
  record FastCgi(String index, List<CustomHeader> parameters) implements Filter {
    public static final List<String> NAMES =
        List.of(
            "SCRIPT_FILENAME",
            "SCRIPT_NAME",
            "DOCUMENT_ROOT",
            "DOCUMENT_URI",
            "PATH_INFO",
            "REDIRECT_STATUS",
            "HTTPS",
            "SERVER_NAME",
            "APP_ENV",
            "PHP_VALUE");
  }
}
