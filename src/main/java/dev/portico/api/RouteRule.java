package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.Reason;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@ApiType
public record RouteRule(
    @JsonPropertyDescription("The rule takes a request that meets any of these.")
        List<RouteMatch> matches,
    @JsonPropertyDescription("Each replaces the table's filter of the same kind.")
        List<RouteFilter> filters,
    @JsonPropertyDescription(
            "Where requests go, unless a filter answers them. Without one they get 503.")
        List<WeightedBackend> backends,
    @JsonPropertyDescription("The reason of the problem that leaves the rule without a backend.")
        @Nullable String unavailable,
    @JsonPropertyDescription("The field of the source that it came from.") @Nullable String origin,
    @JsonFormat(with = JsonFormat.Feature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)
        @JsonPropertyDescription(
            "With any role, the table's filters do not apply. Standalone: no more than that."
                + " AheadOfPatterns: with patternPaths, its path stays as it is and comes first."
                + " UnlessPathServed, UnlessHostServed: any other rule for the path, or the host,"
                + " wins.")
        @Nullable Role role) {

  /** What sets a rule apart that its source only implies. */
  public enum Role {
    @JsonProperty("Standalone")
    STANDALONE,
    @JsonProperty("AheadOfPatterns")
    AHEAD_OF_PATTERNS,
    @JsonProperty("UnlessPathServed")
    UNLESS_PATH_SERVED,
    @JsonProperty("UnlessHostServed")
    UNLESS_HOST_SERVED
  }

  public RouteRule(
      List<RouteMatch> matches,
      List<RouteFilter> filters,
      List<WeightedBackend> backends,
      @Nullable String unavailable,
      @Nullable String origin) {
    this(matches, filters, backends, unavailable, origin, null);
  }

  public RouteRule {
    matches = EmptyDefaults.orEmpty(matches);
    filters = EmptyDefaults.orEmpty(filters);
    backends = EmptyDefaults.orEmpty(backends);
  }

  public static RouteRule unavailable(RouteMatch match, String reason, @Nullable String origin) {
    return new RouteRule(List.of(match), List.of(), List.of(), reason, origin);
  }

  /** With the same matches, and nothing that could serve or answer a request. */
  public RouteRule closed(Reason reason) {
    return new RouteRule(matches, List.of(), List.of(), reason.code(), origin, role);
  }

  public Stream<ServiceBackend> services() {
    return backends.stream().flatMap(backend -> Stream.ofNullable(backend.service()));
  }

  /** It stands in for a match that Portico lacks, so any other rule for its paths wins. */
  public boolean yields() {
    return Reason.UNSUPPORTED_MATCH.code().equals(unavailable) || isImplied();
  }

  @JsonIgnore
  public boolean isImplied() {
    return role == Role.UNLESS_PATH_SERVED || role == Role.UNLESS_HOST_SERVED;
  }

  /** Whether the other does the same with the requests that it takes. */
  public boolean actsLike(RouteRule other) {
    return filters.equals(other.filters)
        && backends.equals(other.backends)
        && Objects.equals(unavailable, other.unavailable);
  }
}
