package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.time.Instant;
import java.time.format.DateTimeParseException;

/** A host that a RouteTable holds. It is in the spec, which a backup keeps and no tenant writes. */
@ApiType
public record HostClaim(
    @Required @JsonPropertyDescription("The LoadBalancer's name.") String loadBalancer,
    @Required @JsonPropertyDescription("The host that is held on it.") String host,
    @Required
        @JsonPropertyDescription(
            "When it was granted, in RFC 3339 form. Of two claims to a host the earlier one stays.")
        String since) {

  /** A malformed time counts as the latest, so that it wins nothing. */
  public Instant grantedAt() {
    try {
      return Instant.parse(since);
    } catch (DateTimeParseException e) {
      return Instant.MAX;
    }
  }
}
