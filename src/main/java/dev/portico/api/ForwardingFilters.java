package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.RouteFilter.HeaderChanges;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members of {@link RouteFilter} that decide where a request goes, and in what form. */
public final class ForwardingFilters {
  private ForwardingFilters() {}

  @ApiType
  public record Steps(
      @JsonPropertyDescription(
              "Each whose checks all hold acts, up to the first with a status or a text.")
          List<Step> steps) {
    public Steps {
      steps = EmptyDefaults.orEmpty(steps);
    }
  }

  @ApiType
  public record Step(
      @JsonPropertyDescription(
              "{group_1} to {group_9} stand for the groups of the last pattern among these.")
          List<Check> when,
      @JsonPropertyDescription(
              "Answers with it; 444 closes the connection. Absent: the text is the backend's path.")
          @Nullable Integer status,
      @JsonPropertyDescription("A redirect's location, a body or a path, with variables.")
          @Nullable String text,
      @JsonPropertyDescription("The body's. Absent: text/plain.") @Nullable String contentType,
      @JsonPropertyDescription("Changes to the response's headers.")
          @Nullable HeaderChanges responseHeaders,
      @JsonPropertyDescription("The same, for a status of 2xx or 3xx.")
          @Nullable HeaderChanges successHeaders) {
    public Step(
        List<Check> when,
        @Nullable Integer status,
        @Nullable String text,
        @Nullable String contentType) {
      this(when, status, text, contentType, null, null);
    }

    public Step {
      when = EmptyDefaults.orEmpty(when);
      text = EmptyDefaults.unlessEmpty(text);
      contentType = EmptyDefaults.unlessEmpty(contentType);
    }
  }

  @ApiType
  public record Check(
      @Required @JsonPropertyDescription("Text with variables.") String value,
      @Required @JsonPropertyDescription("A regular expression for the whole value.")
          String pattern,
      @JsonPropertyDescription("Holds if it does not match.") boolean negate) {}

  @ApiType
  public record Canary(
      @JsonPropertyDescription(
              "A header that decides first: always or never, unless a pattern is given.")
          @Nullable String header,
      @JsonPropertyDescription("What that header must match for the canary.")
          @Nullable String headerPattern,
      @JsonPropertyDescription("A cookie that decides next: always or never.")
          @Nullable String cookie,
      @Min(0) @JsonPropertyDescription("The share of the other requests, out of the total.")
          int weight,
      @Required @Min(1) @JsonPropertyDescription("What the weight is a part of.") int total,
      @JsonPropertyDescription("Whether a session cookie keeps a client with the canary.")
          boolean sticky) {}

  @ApiType
  public record Mirror(
      @Required @JsonPropertyDescription("Its answer is dropped.") Subrequest request,
      @JsonPropertyDescription("Whether the copy has the request's body.") boolean body) {}

  @ApiType
  public record ErrorPages(
      @Required @JsonPropertyDescription("It also gets X-Code, with the status.")
          Subrequest request,
      @JsonPropertyDescription("Responses with these are replaced by its answer.")
          List<Integer> statuses,
      @JsonPropertyDescription(
              "Whether its Service takes the requests while the rule's has no endpoint.")
          boolean withoutEndpoints) {
    public ErrorPages {
      statuses = EmptyDefaults.orEmpty(statuses);
    }
  }

  @ApiType
  public record SessionCookie(
      @Required @JsonPropertyDescription("Its name.") String name,
      @Required @JsonPropertyDescription("Its Path.") String path,
      @JsonPropertyDescription("Its Domain.") @Nullable String domain,
      @JsonPropertyDescription("None, Lax or Strict.") @Nullable String sameSite,
      @JsonPropertyDescription("Makes it Secure over plain HTTP too.") boolean secure,
      @JsonPropertyDescription("Its Max-Age.") @Nullable Integer maxAgeSeconds,
      @JsonPropertyDescription("How far ahead its Expires lies.")
          @Nullable Integer expiresSeconds) {}

  @ApiType
  public record Hash(@Required @JsonPropertyDescription("Text with variables.") String key) {}

  @ApiType
  public record FastCgi(
      @JsonPropertyDescription("What {script_name} adds to a path that ends in a slash.")
          @Nullable String index,
      @JsonPropertyDescription("Set for the application, with variables.")
          List<BackendSettings.Header> parameters) {
    public FastCgi {
      index = EmptyDefaults.unlessEmpty(index);
      parameters = EmptyDefaults.orEmpty(parameters);
    }
  }
}
