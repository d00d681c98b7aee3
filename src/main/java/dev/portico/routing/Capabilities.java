package dev.portico.routing;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a provider can do with the route model.
 *
 * @param provider for messages, such as "the gcp provider"
 * @param remedies what to use there in place of a feature that it lacks, where something can be
 */
public record Capabilities(String provider, Set<Feature> features, Map<Feature, String> remedies) {
  public boolean lacks(Feature feature) {
    return !features.contains(feature);
  }

  String remedy(Feature feature) {
    return remedies.getOrDefault(
        feature, "Use a class with the haproxy provider, or do without it");
  }

  /** Leaves out the filters that it lacks and that a route can do without. */
  public Route withoutHarmless(Route route) {
    List<Filter> kept =
        route.filters().all().stream()
            .filter(
                filter ->
                    filter instanceof Filter.Timeouts
                        || Feature.of(filter)
                            .noneMatch(
                                feature ->
                                    lacks(feature) && feature.lack() == Feature.Lack.HARMLESS))
            .toList();
    return route.with(new RouteFilters(kept));
  }
}
