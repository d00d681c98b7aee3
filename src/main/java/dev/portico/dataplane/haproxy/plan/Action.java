package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.RouteTableSpec.Match;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.routing.Policy;
import dev.portico.routing.Route;
import dev.portico.routing.Target;
import dev.portico.routing.UrlPath;
import dev.portico.routing.VirtualHost;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What one entry of the route map does with a request.
 *
 * @param target empty answers 404
 */
record Action(Optional<Target> target, Policy policy, Optional<Rewrite> rewrite) {
  /** Ends the path in a request's key, so that a prefix tree can match a whole path too. */
  static final String END = "?";

  /** Swaps the beginning of a path. */
  record Rewrite(String from, String to) {}

  static Action plain(Optional<Target> target) {
    return new Action(target, Policy.NONE, Optional.empty());
  }

  /**
   * A host's entries by path, of which the longest that begins a request's path wins. Prefix /a is
   * "/a?" and "/a/", so that /ab misses it. There is always one for "/", or a path that the host
   * lacks would fall through to a wildcard.
   */
  static Map<String, Action> byPath(
      VirtualHost host, Optional<Target> otherwise, boolean allowExternalName) {
    Map<String, Action> actions = new HashMap<>(4);
    for (Route route : host.routes()) {
      Match kind = route.match().kind();
      UrlPath path = route.match().path();
      Target target =
          route.target() instanceof Target.External && !allowExternalName
              ? Target.UNAVAILABLE
              : route.target();
      if (kind == Match.EXACT || (kind == Match.PREFIX && !path.stem().isEmpty())) {
        actions.putIfAbsent(path.value() + END, of(route, target, path.value()));
      }
      if (kind != Match.EXACT) {
        actions.putIfAbsent(path.stem() + "/", of(route, target, path.stem() + "/"));
      }
    }
    if (!actions.isEmpty()) {
      actions.putIfAbsent("/", plain(otherwise));
    }
    return actions;
  }

  /** The entry's value, in the fields that {@link RequestRules} reads. No path holds a bar. */
  String value(String backend) {
    Optional<Duration> timeout = target.flatMap(each -> each.profile().timeout());
    if (policy.equals(Policy.NONE) && timeout.isEmpty()) {
      return String.join("|", "plain", backend, label());
    }
    return String.join(
        "|",
        "policy",
        backend,
        label(),
        policy.plainHttp() == PlainHttp.REDIRECT
            ? Integer.toString(policy.redirectCode())
            : policy.plainHttp().name(),
        policy.sourceRanges().isEmpty() ? "-" : RangeMap.id(policy.sourceRanges()),
        millis(timeout.or(policy::responseTimeout).orElse(Policy.DEFAULT_RESPONSE_TIMEOUT)),
        // On GKE a long timeout is how WebSockets are kept open.
        millis(
            policy
                .tunnelTimeout()
                .or(() -> timeout.filter(time -> time.compareTo(Policy.DEFAULT_TUNNEL_TIMEOUT) > 0))
                .orElse(Policy.DEFAULT_TUNNEL_TIMEOUT)),
        rewrite.map(Rewrite::from).orElse("-"),
        rewrite.map(Rewrite::to).orElse("-"));
  }

  /** For the access log, where the name of a pooled backend would say nothing. */
  private String label() {
    Target named = target.orElse(Target.UNAVAILABLE);
    if (named instanceof Target.Endpoints endpoints) {
      return endpoints.service().toString();
    }
    return named instanceof Target.External external ? external.dnsName() : "-";
  }

  private static Action of(Route route, Target target, String matched) {
    Optional<Rewrite> rewrite =
        route
            .policy()
            .rewritePrefix()
            .map(prefix -> new Rewrite(matched, route.match().rewrite(matched, prefix)));
    return new Action(Optional.of(target), route.policy(), rewrite);
  }

  private static String millis(Duration duration) {
    return Long.toString(duration.toMillis());
  }
}
