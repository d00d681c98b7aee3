package dev.portico.api.gke;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

@Group("cloud.google.com")
@Version("v1")
@ShortNames("bc")
@JsonClassDescription(
    "How a load balancer treats the Service ports that name it in cloud.google.com/backend-config.")
public final class BackendConfig extends CustomResource<BackendConfigSpec, UnusedFields>
    implements Namespaced {
  public BackendConfigSpec specOrEmpty() {
    return requireNonNullElse(getSpec(), BackendConfigSpec.EMPTY);
  }
}
