package dev.portico.api.gke;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.Map;

@Group("networking.gke.io")
@Version("v1beta1")
@JsonClassDescription(
    "Front-end settings for the Ingresses that name it in"
        + " networking.gke.io/v1beta1.FrontendConfig.")
public final class FrontendConfig extends CustomResource<FrontendConfigSpec, UnusedFields>
    implements Namespaced {
  public FrontendConfigSpec specOrEmpty() {
    return requireNonNullElse(getSpec(), new FrontendConfigSpec(null, null, Map.of()));
  }
}
