package dev.portico.operator.ingress.gke;

import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import java.util.stream.Stream;

/**
 * Finds the Service that owns a network endpoint group. Its use by a backend service proves
 * nothing, since the first release took names from an annotation that tenants can write.
 */
public final class NegOwners {
  private NegOwners() {}

  /** Whether the group is that of the Service port, or of a companion for it. */
  public static boolean isOfService(String link, ObjectKey service, int port, ClusterView cluster) {
    return NegNames.of(link)
            .anyMatch(
                name ->
                    NegNames.isGeneratedFor(name, service, port)
                        || cluster
                            .service(service)
                            .filter(source -> name.equals(CompanionService.name(source, port)))
                            .isPresent())
        || recordedServices(link, service.namespace(), cluster)
            .anyMatch(
                owner ->
                    owner.equals(service)
                        || owner.name().startsWith(CompanionService.prefix(service.name(), port)));
  }

  public static boolean isRecordedIn(String link, String namespace, ClusterView cluster) {
    return recordedServices(link, namespace, cluster).findAny().isPresent();
  }

  /** GKE makes a record for any name that a Service asks for, but lists only verified groups. */
  private static Stream<ObjectKey> recordedServices(
      String link, String namespace, ClusterView cluster) {
    return NegNames.of(link)
        .flatMap(name -> cluster.endpointGroupsNamed(name).stream())
        .filter(each -> lists(each, link))
        .flatMap(each -> each.service().stream())
        .filter(owner -> owner.namespace().equals(namespace));
  }

  private static boolean lists(ServiceNetworkEndpointGroup groups, String link) {
    String zoneAndName = link.replaceFirst(".*/zones/", "/zones/");
    return Stream.ofNullable(groups.getStatus())
        .flatMap(status -> status.networkEndpointGroups().stream())
        .flatMap(group -> Stream.ofNullable(group.selfLink()))
        .anyMatch(each -> each.endsWith(zoneAndName));
  }
}
