package dev.portico.operator.ingress.nginx;

import dev.portico.api.BackendSettings.Header;
import dev.portico.api.RouteFilter;
import java.util.List;

/** Changes to headers, of one kind each. */
final class NginxHeaders {
  private NginxHeaders() {}

  /** As in nginx, one without a value is removed. */
  static RouteFilter.HeaderChanges setting(List<Header> headers) {
    return new RouteFilter.HeaderChanges(
        headers.stream().filter(header -> !header.value().isEmpty()).toList(),
        List.of(),
        headers.stream().filter(header -> header.value().isEmpty()).map(Header::name).toList());
  }

  static RouteFilter.HeaderChanges setting(String name, String value) {
    return setting(List.of(new Header(name, value)));
  }

  static RouteFilter.HeaderChanges adding(String name, String value) {
    return new RouteFilter.HeaderChanges(List.of(), List.of(new Header(name, value)), List.of());
  }
}
