package dev.portico.operator.ingress.nginx;

import dev.portico.api.AccessFilters.CopiedHeader;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteRule;
import dev.portico.routing.FilterParser;
import dev.portico.routing.PathMatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a snippet, or one of its blocks, asks for. */
final class Snippet {
  /** A route that a location adds. */
  record Location(
      PathMatch path, @Nullable Integer priority, RouteRule.Role role, List<RouteFilter> filters) {}

  final List<RouteFilter> filters = new ArrayList<>();
  final List<Location> locations = new ArrayList<>();

  /** From the auth service's answer to the backend's request. */
  final List<CopiedHeader> copied = new ArrayList<>();

  /** For the request to the auth service. */
  final List<Header> authHeaders = new ArrayList<>();

  /** The directives that need nothing here. */
  final List<Directive> met = new ArrayList<>();

  final List<String> allowed = new ArrayList<>();
  boolean deniesAll;
  String contentType = "text/html";
  Optional<String> serverName = Optional.empty();
  boolean sendsServerName;
  boolean passesErrorsOn;

  /** From a variable to the header of the auth service's answer that it holds. */
  final Map<String, String> authVariables = new HashMap<>();

  /** Why the route model has refused a filter, such as for a limit. */
  Optional<String> fault = Optional.empty();

  /** For a block within it, which sees its variables. */
  Snippet block() {
    Snippet inner = new Snippet();
    inner.authVariables.putAll(authVariables);
    return inner;
  }

  /** Returns whether the route model takes it. */
  boolean add(RouteFilter filter) {
    return FilterParser.parse(filter).orReport(text -> fault = Optional.of(text)).isPresent()
        && filters.add(filter);
  }
}
