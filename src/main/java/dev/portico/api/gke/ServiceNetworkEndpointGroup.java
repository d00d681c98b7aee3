package dev.portico.api.gke;

import dev.portico.api.EmptyDefaults;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** GKE's record of the network endpoint groups of one Service port. It has their name. */
@Group("networking.gke.io")
@Version("v1beta1")
public final class ServiceNetworkEndpointGroup
    extends CustomResource<UnusedFields, ServiceNetworkEndpointGroup.Groups> implements Namespaced {
  public static final String SERVICE_LABEL = "networking.gke.io/service-name";
  public static final String PORT_LABEL = "networking.gke.io/service-port";

  @ApiType
  public record Groups(List<Zonal> networkEndpointGroups) {
    public Groups {
      networkEndpointGroups = EmptyDefaults.orEmpty(networkEndpointGroups);
    }
  }

  @ApiType
  public record Zonal(@Nullable String selfLink, @Nullable String state) {}

  public Optional<ObjectKey> service() {
    return Optional.ofNullable(getMetadata().getLabels().get(SERVICE_LABEL))
        .map(ObjectKey.of(this)::sibling);
  }

  public boolean isForPort(int port) {
    return Integer.toString(port).equals(getMetadata().getLabels().get(PORT_LABEL));
  }

  /**
   * GKE can delete a group only after the load balancer has let go of it. A record that is being
   * deleted still counts: GKE keeps it so, and its groups, while a Service asks for them again.
   */
  public List<String> linksInUse() {
    return Stream.ofNullable(getStatus())
        .flatMap(groups -> groups.networkEndpointGroups().stream())
        .filter(group -> !"TO_BE_DELETED".equals(group.state()))
        .flatMap(group -> Stream.ofNullable(group.selfLink()))
        .toList();
  }
}
