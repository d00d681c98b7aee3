package dev.portico.api.gke;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;

@Group("networking.gke.io")
@Version("v1")
@ShortNames("mcrt")
@JsonClassDescription(
    "A certificate for Google to issue to the Ingresses that name it in"
        + " networking.gke.io/managed-certificates.")
public final class ManagedCertificate extends CustomResource<ManagedCertificateSpec, UnusedFields>
    implements Namespaced {
  public List<String> domains() {
    return getSpec() == null ? List.of() : getSpec().domains();
  }
}
