package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members of {@link RouteFilter} that decide who gets in, and how often. */
public final class AccessFilters {
  private AccessFilters() {}

  @ApiType
  public record DeniedRanges(
      @JsonPropertyDescription("The CIDRs whose clients are turned away.") List<String> deny) {
    public DeniedRanges {
      deny = EmptyDefaults.orEmpty(deny);
    }
  }

  @ApiType
  public record BasicAuth(
      @Required
          @JsonPropertyDescription(
              "The Secret with the password hashes, as namespace/name. The operator keeps a copy.")
          String secret,
      @JsonPropertyDescription(
              "Whether it has a key for each user, and not htpasswd lines under the key auth.")
          boolean keyPerUser,
      @JsonPropertyDescription("What browsers show.") @Nullable String realm) {
    public BasicAuth {
      realm = EmptyDefaults.unlessEmpty(realm);
    }
  }

  @ApiType
  public record ExternalAuth(
      @Required
          @JsonPropertyDescription(
              "A status of 2xx admits, 401 and 403 go to the client, and any other gives 500.")
          Subrequest request,
      @JsonPropertyDescription(
              "From its answer to the backend's request. The client's own are removed.")
          List<CopiedHeader> copyHeaders,
      @JsonPropertyDescription("Where a 401 is redirected to, with variables.")
          @Nullable String signIn,
      @JsonPropertyDescription(
              "Passes its cookies on whatever the status, and not only for 2xx and 3xx.")
          boolean alwaysSetCookie) {
    public ExternalAuth {
      copyHeaders = EmptyDefaults.orEmpty(copyHeaders);
    }
  }

  @ApiType
  public record CopiedHeader(
      @Required @JsonPropertyDescription("Its name in the answer.") String from,
      @Required @JsonPropertyDescription("Its name in the backend's request.") String to) {}

  @ApiType
  public record SatisfyAny(
      @JsonPropertyDescription("The CIDRs whose clients need no authentication.")
          List<String> ranges) {
    public SatisfyAny {
      ranges = EmptyDefaults.orEmpty(ranges);
    }
  }

  @ApiType
  public record ClientCertificate(
      @Required @JsonPropertyDescription("The authorities to trust, in PEM.") String caBundle,
      @JsonPropertyDescription("Their revocation lists, in PEM.") @Nullable String crl,
      @Required
          @JsonFormat(with = JsonFormat.Feature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)
          @JsonPropertyDescription(
              "Required: a valid one must be sent. Optional: one that is sent must be valid."
                  + " Unverified: the backend is told the result.")
          @Nullable Verification verification,
      @Min(0) @JsonPropertyDescription("How many intermediate authorities there may be.") int depth,
      @JsonPropertyDescription("Gives the backend the certificate too.") boolean forward,
      @JsonPropertyDescription("Where a failure is redirected to, in place of 400.")
          @Nullable String errorPage,
      @JsonPropertyDescription(
              "A pattern that the whole subject must match, or the client gets 403.")
          @Nullable String subject) {
    public ClientCertificate {
      crl = EmptyDefaults.unlessEmpty(crl);
    }
  }

  /** How strictly a client's certificate is asked for. */
  public enum Verification {
    @JsonProperty("Required")
    REQUIRED,
    @JsonProperty("Optional")
    OPTIONAL,
    @JsonProperty("Unverified")
    UNVERIFIED
  }

  @ApiType
  public record RateLimit(
      @Required @JsonPropertyDescription("Rules with the same scope count together.") String scope,
      @JsonPropertyDescription("At most two.") List<Rate> rates,
      @Min(1) @JsonPropertyDescription("How many requests may be open at once.")
          @Nullable Integer connections,
      @JsonPropertyDescription("The CIDRs whose clients are not limited.") List<String> exempt,
      @Required @JsonPropertyDescription("For a request beyond a rate.") int status,
      @Required @JsonPropertyDescription("For a request beyond the connections.")
          int connectionsStatus) {
    public RateLimit {
      rates = EmptyDefaults.orEmpty(rates);
      exempt = EmptyDefaults.orEmpty(exempt);
    }
  }

  @ApiType
  public record Rate(
      @Required @Min(1) @JsonPropertyDescription("How many are admitted in each period.")
          int requests,
      @Required @Min(1) @JsonPropertyDescription("The period.") int seconds,
      @Min(0) @JsonPropertyDescription("How many more may come at once.") int burst) {}

  @ApiType
  public record BodyLimit(
      @Required @Min(1) @JsonPropertyDescription("The largest body.") long bytes) {}
}
