package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a table asks of a cloud front end. HTTP and the redirect are among its options. */
@ApiType
public record CloudFrontEnd(
    @JsonPropertyDescription("The name of an existing SSL policy. Absent: the cloud's default.")
        @Nullable String sslPolicy,
    @JsonPropertyDescription("The name of an existing global address.")
        @Nullable String globalAddress,
    @JsonPropertyDescription("The name of an existing regional address.")
        @Nullable String regionalAddress,
    @JsonPropertyDescription("The names of existing cloud certificates, in the order given.")
        List<String> preSharedCertificates,
    @JsonPropertyDescription("Certificates for Google to issue, in the order given.")
        List<Managed> managedCertificates) {
  /** Of one load balancer, of all sorts together. */
  public static final int MAX_CERTIFICATES = 15;

  public static final CloudFrontEnd NONE =
      new CloudFrontEnd(null, null, null, List.of(), List.of());

  public CloudFrontEnd {
    preSharedCertificates = EmptyDefaults.orEmpty(preSharedCertificates);
    managedCertificates = EmptyDefaults.orEmpty(managedCertificates);
  }

  /** Whether GKE's own controller, which heeds no class, adds such names to pre-shared-cert. */
  public static boolean isGkeManaged(String certificate) {
    return certificate.matches("mcrt-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  }

  public boolean hasCertificates() {
    return !preSharedCertificates.isEmpty() || !managedCertificates.isEmpty();
  }

  @ApiType
  public record Managed(
      @Required @JsonPropertyDescription("The ManagedCertificate's name.") String name,
      @JsonPropertyDescription("Its domains, sorted.") List<String> domains) {
    public Managed {
      domains = EmptyDefaults.orEmpty(domains);
    }
  }
}
