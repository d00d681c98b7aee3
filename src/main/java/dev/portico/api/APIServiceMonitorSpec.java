package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Each default is given twice: in the schema for the API server, and in code for a monitor that has
 * no spec.
 */
@ApiType
@JsonClassDescription("Which APIServices to probe, and how. Empty means all remote ones.")
public record APIServiceMonitorSpec(
    @Size(max = 256)
        @JsonPropertyDescription(
            "Only the APIServices with these names, such as v1beta1.metrics.k8s.io.")
        List<String> names,
    @JsonPropertyDescription("Only the APIServices with these labels.") @Nullable Selector selector,
    @Default("30")
        @Min(1)
        @Max(3600)
        @JsonPropertyDescription("The time from the end of an endpoint's probe to its next.")
        int intervalSeconds,
    @Default("5")
        @Min(1)
        @Max(60)
        @JsonPropertyDescription("How long a probe may take. The API server allows its own 5 s.")
        int timeoutSeconds,
    @Default("2")
        @Min(1)
        @Max(10)
        @JsonPropertyDescription(
            "How many probes in a row, a second apart, must fail before an endpoint is failing.")
        int failureThreshold,
    @Default("3")
        @Min(1)
        @Max(10)
        @JsonPropertyDescription(
            "How many probes in a row must pass before a failing endpoint has recovered. They are a"
                + " second apart, or a whole interval for an endpoint that keeps relapsing.")
        int successThreshold,
    @Default("14")
        @Min(0)
        @Max(3650)
        @JsonPropertyDescription(
            "How long before a backend's certificate expires to warn of it. 0 never warns.")
        Integer expiryWarningDays,
    @JsonPropertyDescription(
            "A Secret with tls.crt and tls.key to present to backends, so that they show their"
                + " discovery document. Use an identity without rights, never the front-proxy key."
                + " It must not be in Portico's own namespace.")
        @Nullable ClientCertificate clientCertificate,
    @Default("false")
        @JsonPropertyDescription(
            "Also writes the Available condition, for a control plane that runs without the"
                + " built-in controller. Portico leaves it alone wherever it has another writer.")
        boolean manageAvailable) {
  public static final APIServiceMonitorSpec DEFAULT =
      new APIServiceMonitorSpec(List.of(), null, 0, 0, 0, 0, 14, null, false);

  public APIServiceMonitorSpec {
    names = EmptyDefaults.orEmpty(names);
    intervalSeconds = intervalSeconds > 0 ? intervalSeconds : 30;
    timeoutSeconds = timeoutSeconds > 0 ? timeoutSeconds : 5;
    failureThreshold = failureThreshold > 0 ? failureThreshold : 2;
    successThreshold = successThreshold > 0 ? successThreshold : 3;
    expiryWarningDays = requireNonNullElse(expiryWarningDays, 14);
  }

  @ApiType
  public record ClientCertificate(
      @Required @Size(min = 1, max = 63) @JsonPropertyDescription("The Secret's namespace.")
          String namespace,
      @Required @Size(min = 1, max = 253) @JsonPropertyDescription("The Secret's name.")
          String name) {
    public ObjectKey key() {
      return new ObjectKey(namespace, name);
    }
  }

  /** A standard label selector, with validation. */
  @ApiType
  public record Selector(
      @JsonPropertyDescription("Labels that must have these values.")
          Map<String, String> matchLabels,
      @Size(max = 32) @JsonPropertyDescription("Requirements that must all hold.")
          List<Requirement> matchExpressions) {
    public Selector {
      matchLabels = EmptyDefaults.orEmpty(matchLabels);
      matchExpressions = EmptyDefaults.orEmpty(matchExpressions);
    }

    public boolean selects(Map<String, String> labels) {
      return labels.entrySet().containsAll(matchLabels.entrySet())
          && matchExpressions.stream().allMatch(each -> each.holdsFor(labels));
    }

    public boolean narrows() {
      return !matchLabels.isEmpty() || !matchExpressions.isEmpty();
    }
  }

  @ApiType
  @ValidationRule(
      value = "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
      message = "In and NotIn need values; Exists and DoesNotExist take none")
  public record Requirement(
      @Required @Size(min = 1, max = 317) @JsonPropertyDescription("The label's key.") String key,
      @Required
          @Pattern("^(In|NotIn|Exists|DoesNotExist)$")
          @Size(max = 12)
          @JsonPropertyDescription("In, NotIn, Exists or DoesNotExist.")
          String operator,
      @Size(max = 256) @JsonPropertyDescription("The values for In and NotIn.")
          List<String> values) {
    public Requirement {
      values = EmptyDefaults.orEmpty(values);
    }

    boolean holdsFor(Map<String, String> labels) {
      String value = labels.get(key);
      return switch (operator) {
        case "In" -> value != null && values.contains(value);
        case "NotIn" -> value == null || !values.contains(value);
        case "Exists" -> value != null;
        case "DoesNotExist" -> value == null;
        default -> false;
      };
    }
  }
}
