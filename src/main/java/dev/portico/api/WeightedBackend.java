package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import org.jspecify.annotations.Nullable;

@ApiType
public record WeightedBackend(
    @JsonPropertyDescription("Absent while it cannot be resolved; its share then gets 503.")
        @Nullable ServiceBackend service,
    @Min(0)
        @Max(WeightedBackend.MAX_WEIGHT)
        @JsonPropertyDescription(
            "Its share of the requests, against the sum of the rule's weights. Absent: 1.")
        Integer weight) {

  public static final int MAX_WEIGHT = 1_000_000;

  /** For one rule or stream. */
  public static final int MAX_COUNT = 16;

  public WeightedBackend {
    weight = requireNonNullElse(weight, 1);
  }
}
