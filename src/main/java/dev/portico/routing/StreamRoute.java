package dev.portico.routing;

import dev.portico.problem.ObjectKey;
import java.util.List;

/** The connections for one server name on a TLS or TCP listener, and where they go. */
public record StreamRoute(
    ObjectKey table, String listener, List<WeightedTarget> backends, RouteFilters ranges) {}
