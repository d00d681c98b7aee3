package dev.portico.routing;

import dev.portico.api.ObjectKey;

/** One rule, with the RouteTable that it came from. */
public record Route(ObjectKey table, Host host, PathMatch match, Target target, Policy policy) {}
