package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A set of requests. The path type is null for a reader that does not know it. */
@ApiType
public record RouteMatch(
    @Required
        @JsonPropertyDescription(
            "A name, a wildcard for one label such as *.example.com, or * for any host.")
        String host,
    @Required
        @JsonFormat(with = JsonFormat.Feature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)
        @JsonPropertyDescription(
            "Exact: this path. Prefix: this path and all below it. Below: all below it."
                + " StringPrefix: whatever begins with it. Pattern: a regular expression for the"
                + " whole path. Fallback: whatever else the host gets.")
        @Nullable PathType pathType,
    @Required
        @JsonPropertyDescription("Percent-encoded, in normal form; or the regular expression.")
        String path,
    @JsonPropertyDescription("What the request must meet besides, all of it.")
        List<Condition> conditions,
    @JsonPropertyDescription("A match with a higher one wins, whatever its path. Absent: 0.")
        @Nullable Integer priority) {

  public RouteMatch {
    conditions = EmptyDefaults.orEmpty(conditions);
  }

  public RouteMatch(String host, PathType pathType, String path) {
    this(host, pathType, path, List.of(), null);
  }

  /** Has exactly one member. A reader that finds none has met a newer kind. */
  @ApiType
  public record Condition(
      @JsonPropertyDescription("The method, in upper case.") @Nullable String method,
      @JsonPropertyDescription("A header. Any of its lines may match.") @Nullable Value header,
      @JsonPropertyDescription("A query parameter, decoded. The first of that name counts.")
          @Nullable Value query,
      @JsonPropertyDescription("A cookie. The first of that name counts.")
          @Nullable Value cookie) {}

  @ApiType
  public record Value(
      @Required @JsonPropertyDescription("Its name.") String name,
      @JsonPropertyDescription("The value that it must have.") @Nullable String value,
      @JsonPropertyDescription(
              "A regular expression for the whole value. With neither, it need only be there.")
          @Nullable String pattern) {}
}
