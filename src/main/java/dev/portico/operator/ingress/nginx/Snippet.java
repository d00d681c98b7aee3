package dev.portico.operator.ingress.nginx;

import dev.portico.api.AccessFilters.CopiedHeader;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.RouteFilter;
import dev.portico.routing.PathMatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a snippet, or one of its blocks, asks for. */
final class Snippet {
  /** A route that a location adds. */
  record Location(PathMatch path, @Nullable Integer priority, List<RouteFilter> filters) {}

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
}
