package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.RouteFilters;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Renders header changes and HSTS as a route rule's headerAction, which names each header once. */
final class HeaderActions {
  private static final String HSTS = "Strict-Transport-Security";

  private HeaderActions() {}

  static ObjectNode of(RouteFilters filters) {
    ObjectNode action = JsonSpecs.object();
    filters
        .find(Filter.RequestHeaders.class)
        .filter(unused -> !filters.answers())
        .ifPresent(request -> add(action, "request", request.changes()));
    HeaderChanges response = response(filters);
    // The changes act after HSTS, so one of the same name wins.
    filters
        .find(Filter.Hsts.class)
        .filter(
            unused ->
                Stream.concat(
                        response.written().map(CustomHeader::name), response.remove().stream())
                    .noneMatch(HSTS::equalsIgnoreCase))
        .ifPresent(hsts -> write(action, "response", HSTS, hsts.header(), true));
    add(action, "response", response);
    return action;
  }

  static boolean addsToHsts(RouteFilters filters) {
    return filters.find(Filter.Hsts.class).isPresent()
        && response(filters).add().stream().anyMatch(each -> each.name().equalsIgnoreCase(HSTS));
  }

  private static HeaderChanges response(RouteFilters filters) {
    return filters
        .find(Filter.ResponseHeaders.class)
        .map(Filter.ResponseHeaders::changes)
        .orElse(HeaderChanges.NONE);
  }

  private static void add(ObjectNode action, String side, HeaderChanges changes) {
    Set<String> removed = new TreeSet<>();
    changes.remove().forEach(name -> removed.add(name.toLowerCase(Locale.ROOT)));
    for (CustomHeader header : changes.written().toList()) {
      boolean wasRemoved = removed.remove(header.name().toLowerCase(Locale.ROOT));
      write(
          action, side, header.name(), text(header), wasRemoved || changes.set().contains(header));
    }
    if (!removed.isEmpty()) {
      action.set(side + "HeadersToRemove", JsonSpecs.strings(removed));
    }
  }

  private static void write(
      ObjectNode action, String side, String name, String value, boolean replace) {
    action
        .withArrayProperty(side + "HeadersToAdd")
        .addObject()
        .put("headerName", name)
        .put("headerValue", value)
        .put("replace", replace);
  }

  /** A header with a variable has closed its route. The cloud too reads a lone brace as one. */
  private static String text(CustomHeader header) {
    return header.value().stream()
        .map(part -> ((CustomHeader.Text) part).text().replaceAll("[{}]", "$0$0"))
        .collect(Collectors.joining());
  }
}
