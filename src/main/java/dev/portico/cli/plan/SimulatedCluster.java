package dev.portico.cli.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.LoadBalancer;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.operator.ingress.gke.CloudEndpoints;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.ingress.gke.NegNames;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentSpec;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.ReplicaSetSpec;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetSpec;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Simulates what the API server and other controllers do once the manifests are applied. */
public final class SimulatedCluster {
  static final String ZONE = "stand-in";

  private static final int FIRST_NODE_PORT = 30_000;

  /** Fixed, so that the same input gives the same resources. */
  private static final Instant AFTER_ALL_OTHERS = Instant.parse("9999-01-01T00:00:00Z");

  private SimulatedCluster() {}

  /** An object without a creationTimestamp gets one in input order, later than all real ones. */
  public static ObjectStore admitted(List<HasMetadata> objects) {
    ObjectStore cluster = new ObjectStore();
    Instant created = AFTER_ALL_OTHERS;
    for (HasMetadata object : objects) {
      if (object.getMetadata().getCreationTimestamp() == null) {
        created = created.plusSeconds(1);
        object.getMetadata().setCreationTimestamp(created.toString());
      }
      cluster.store(object);
      template(object).ifPresent(template -> cluster.store(pod(object, template)));
    }
    cluster.all(Ingress.class).forEach(ingress -> admit(ingress, cluster));
    return cluster;
  }

  /** Also makes up node ports and endpoint groups. */
  static ObjectStore of(List<HasMetadata> objects) {
    ObjectStore cluster = admitted(objects);
    allocateNodePorts(cluster.all(Service.class));
    cluster.all(Service.class).stream()
        .flatMap(service -> endpointGroups(service, cluster))
        .toList()
        .forEach(cluster::store);
    return cluster;
  }

  /** The API server writes the default class into a new Ingress that names none. */
  private static void admit(Ingress ingress, ObjectStore cluster) {
    if (ClassSelection.className(ingress).isEmpty() && ingress.getMetadata().getUid() == null) {
      ClassSelection.defaultClass(cluster)
          .ifPresent(each -> ingress.getSpec().setIngressClassName(each.getMetadata().getName()));
    }
  }

  private static Optional<PodTemplateSpec> template(HasMetadata object) {
    if (object instanceof Deployment deployment) {
      return Optional.ofNullable(deployment.getSpec()).map(DeploymentSpec::getTemplate);
    }
    if (object instanceof StatefulSet set) {
      return Optional.ofNullable(set.getSpec()).map(StatefulSetSpec::getTemplate);
    }
    if (object instanceof DaemonSet set) {
      return Optional.ofNullable(set.getSpec()).map(DaemonSetSpec::getTemplate);
    }
    // A dump has a Deployment's old revisions too, whose probes no pod has any more.
    return object instanceof ReplicaSet set
        ? Optional.ofNullable(set.getSpec())
            .filter(spec -> requireNonNullElse(spec.getReplicas(), 1) > 0)
            .map(ReplicaSetSpec::getTemplate)
        : Optional.empty();
  }

  /** The pod is named after its workload, such as deployment/web. */
  private static Pod pod(HasMetadata workload, PodTemplateSpec template) {
    ObjectMeta owner = workload.getMetadata();
    return new PodBuilder()
        .withNewMetadataLike(requireNonNullElse(template.getMetadata(), new ObjectMeta()))
        .withNamespace(owner.getNamespace())
        .withName(workload.getKind().toLowerCase(Locale.ROOT) + "/" + owner.getName())
        .withCreationTimestamp(owner.getCreationTimestamp())
        .endMetadata()
        .withSpec(template.getSpec())
        .build();
  }

  private static void allocateNodePorts(List<Service> services) {
    List<ServicePort> ports =
        services.stream()
            .map(Service::getSpec)
            .filter(
                spec ->
                    "NodePort".equals(spec.getType())
                        || ("LoadBalancer".equals(spec.getType())
                            && requireNonNullElse(spec.getAllocateLoadBalancerNodePorts(), true)))
            .flatMap(spec -> spec.getPorts().stream())
            .toList();
    Set<Integer> taken =
        ports.stream()
            .flatMap(port -> Stream.ofNullable(port.getNodePort()))
            .collect(Collectors.toSet());
    Iterator<Integer> free =
        Stream.iterate(FIRST_NODE_PORT, port -> port + 1)
            .filter(port -> !taken.contains(port))
            .iterator();
    ports.stream()
        .filter(port -> requireNonNullElse(port.getNodePort(), 0) == 0)
        .forEach(port -> port.setNodePort(free.next()));
  }

  /** Adds the companions that the load balancers ask for, with their groups. Returns them. */
  static List<Service> addCompanions(ObjectStore cluster, OfflineOperator operator) {
    List<Service> companions =
        cluster.all(LoadBalancer.class).stream()
            .flatMap(
                each ->
                    CompanionService.of(
                        each, operator.tablesOn(each.getMetadata().getName()), cluster)
                        .stream())
            .distinct()
            .toList();
    for (Service companion : companions) {
      ServicePort port = companion.getSpec().getPorts().get(0);
      cluster.store(endpointGroup(companion, port, companion.getMetadata().getName()));
    }
    return companions;
  }

  /** Simulates GKE's endpoint groups. Every port gets one, since only exposed ports are read. */
  private static Stream<ServiceNetworkEndpointGroup> endpointGroups(
      Service service, ObjectStore cluster) {
    ObjectKey key = ObjectKey.of(service);
    return service.getMetadata().getAnnotations().containsKey(CloudEndpoints.NEG)
            && cluster.endpointGroupsOf(key).isEmpty()
        ? service.getSpec().getPorts().stream()
            .map(
                port ->
                    endpointGroup(
                        service, port, NegNames.generated("standin", key, port.getPort())))
        : Stream.empty();
  }

  private static ServiceNetworkEndpointGroup endpointGroup(
      Service service, ServicePort port, String name) {
    ServiceNetworkEndpointGroup endpointGroup = new ServiceNetworkEndpointGroup();
    endpointGroup.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(service.getMetadata().getNamespace())
            .withName(name)
            .addToLabels(ServiceNetworkEndpointGroup.SERVICE_LABEL, service.getMetadata().getName())
            .addToLabels(ServiceNetworkEndpointGroup.PORT_LABEL, port.getPort().toString())
            .build());
    endpointGroup.setStatus(
        new ServiceNetworkEndpointGroup.Groups(
            List.of(
                new ServiceNetworkEndpointGroup.Zonal(
                    "/zones/" + ZONE + "/networkEndpointGroups/" + name, null))));
    return endpointGroup;
  }
}
