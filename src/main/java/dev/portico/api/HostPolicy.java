package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.stream.Stream;

/** What one table asks for all of a host's routes, other tables' too. */
@ApiType
public record HostPolicy(
    @JsonPropertyDescription("The hosts that it is for.") List<String> hosts,
    @JsonPropertyDescription(
            "For every table's routes of those hosts, except those for ACME challenges.")
        List<RouteFilter> filters,
    @JsonPropertyDescription(
            "Every path of those hosts then ignores case and matches whatever begins with it, and"
                + " the longest text wins.")
        boolean patternPaths,
    @JsonPropertyDescription(
            "Whether the hosts count as having a certificate, even if none is named.")
        boolean tls,
    @JsonPropertyDescription("Further names for those hosts.") List<Alias> aliases) {
  public HostPolicy {
    hosts = EmptyDefaults.orEmpty(hosts);
    filters = EmptyDefaults.orEmpty(filters);
    aliases = EmptyDefaults.orEmpty(aliases);
  }

  @ApiType
  public record Alias(
      @Required @JsonPropertyDescription("It is served unless it has rules of its own.")
          String name,
      @Required @JsonPropertyDescription("The host whose routes it gets.") String host) {}

  /** With the aliases. */
  public Stream<String> names() {
    return Stream.concat(hosts.stream(), aliases.stream().map(Alias::name));
  }
}
