package dev.portico.api.gke;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.EmptyDefaults;
import dev.portico.problem.ApiType;
import java.util.List;

@ApiType
@JsonClassDescription("What the certificate is for.")
public record ManagedCertificateSpec(
    @JsonPropertyDescription("Up to 100 names of up to 63 characters, without wildcards.")
        List<String> domains) {
  public ManagedCertificateSpec {
    domains = EmptyDefaults.orEmpty(domains);
  }
}
