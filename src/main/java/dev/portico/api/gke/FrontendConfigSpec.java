package dev.portico.api.gke;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.EmptyDefaults;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("The TLS policy and the redirect to HTTPS.")
public record FrontendConfigSpec(
    @JsonPropertyDescription("The name of an existing SSL policy. Empty means none.")
        @Nullable String sslPolicy,
    @JsonPropertyDescription("Answers plain HTTP with a redirect.")
        @Nullable Redirect redirectToHttps,
    @JsonAnySetter Map<String, Object> unknown) {
  public FrontendConfigSpec {
    unknown = EmptyDefaults.orEmpty(unknown);
  }

  @ApiType
  public record Redirect(
      @Required @JsonPropertyDescription("Whether to redirect.") boolean enabled,
      @JsonPropertyDescription(
              "MOVED_PERMANENTLY_DEFAULT, FOUND, SEE_OTHER, TEMPORARY_REDIRECT or"
                  + " PERMANENT_REDIRECT.")
          @Nullable String responseCodeName) {}
}
