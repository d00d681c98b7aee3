package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import java.util.List;

@ApiType
@JsonClassDescription("What the operator found.")
public record LoadBalancerClassStatus(
    @JsonPropertyDescription(
            "Accepted, BackendsResolved, CertificatesValid, SettingsApplied and Ready.")
        List<StatusCondition> conditions) {
  public LoadBalancerClassStatus {
    conditions = EmptyDefaults.orEmpty(conditions);
  }
}
