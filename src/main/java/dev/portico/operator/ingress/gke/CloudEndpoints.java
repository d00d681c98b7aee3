package dev.portico.operator.ingress.gke;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.KubectlCommands;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** How the cloud reaches a Service port: through network endpoint groups, or a node port. */
public final class CloudEndpoints {
  public static final String NEG = "cloud.google.com/neg";
  public static final String NEG_STATUS = "cloud.google.com/neg-status";
  private static final String EXPOSED = "exposed_ports";
  private static final String API = "https://www.googleapis.com/compute/v1/";
  private static final Pattern GROUP =
      Pattern.compile("/zones/([-a-z0-9]{1,63})/networkEndpointGroups/([-a-z0-9]{1,63})$");

  private final Service service;
  private final ObjectKey key;
  private final ProblemCollector collector;
  private final ObjectNode request;

  /** Self links, and the companion Service that asks for them, if any. */
  record Groups(List<String> links, @Nullable String companion) {
    static final Groups NONE = new Groups(List.of(), null);
  }

  CloudEndpoints(Service service, ProblemCollector collector) {
    this.service = service;
    this.key = ObjectKey.of(service);
    this.collector = collector;
    this.request = readAnnotation();
  }

  Optional<Integer> nodePort(ServicePort port) {
    Optional<Integer> nodePort = Optional.ofNullable(port.getNodePort());
    if (nodePort.isEmpty()) {
      String patch =
          "LoadBalancer".equals(service.getSpec().getType())
              ? "{\"spec\":{\"allocateLoadBalancerNodePorts\":true}}"
              : "{\"spec\":{\"type\":\"NodePort\"}}";
      collector.close(
          Reason.SERVICE_NEEDS_EDIT.at(
              ObjectField.of(service, "spec.type"),
              "instance groups need a node port and it has none, so its routes answer 503",
              "None".equals(service.getSpec().getClusterIP())
                  ? "A headless Service cannot have one, so route to another Service, of type"
                      + " NodePort"
                  : KubectlCommands.run("patch service", key, "--type merge --patch", patch)));
    }
    return nodePort;
  }

  /** The annotation, or an empty object in place of one that is absent or broken. */
  ObjectNode request() {
    return request.deepCopy();
  }

  /** Whether GKE would use network endpoint groups, where there is no node port to use instead. */
  boolean needsEndpointGroups(ServicePort port) {
    return port.getNodePort() == null && request().path("ingress").asBoolean();
  }

  /**
   * The Service's own groups, if it has some that are surely its own, or else a companion's.
   *
   * @param routed every port that is routed to, so that one edit does for all of them
   * @param inForce the links that the route table has
   */
  Groups endpointGroups(
      int port, Set<Integer> routed, List<String> inForce, String project, ClusterView cluster) {
    String companion = CompanionService.name(service, port);
    boolean selects = !service.getSpec().getSelector().isEmpty();
    Optional<List<String>> own =
        selects && inForce.stream().anyMatch(link -> isOf(link, companion))
            ? Optional.empty()
            : ownLinks(port, inForce, project, cluster);
    if (own.isEmpty() && !selects) {
      askForEdit(routed);
      return Groups.NONE;
    }
    Groups groups =
        own.map(links -> new Groups(links, null))
            .orElseGet(
                () ->
                    new Groups(
                        links(key.sibling(companion), companion, project, cluster), companion));
    if (groups.links().isEmpty()) {
      collector.add(
          Reason.ENDPOINT_GROUPS_PENDING.at(
              ObjectField.of(service, "spec.ports"),
              "GKE has reported no network endpoint group for port " + port,
              (own.isPresent()
                      ? "If this lasts, read the Service's Events"
                      : "If this lasts, read the Events of Service "
                          + companion
                          + ", or the LoadBalancer's conditions if there is no such Service")
                  + "; off GKE, use a class with instance groups and a Service of type NodePort"));
    }
    return groups;
  }

  /**
   * Tenants can write neg-status, and GKE does not always overwrite it. So a name needs two of
   * these: it is in force already, GKE has a record of it, and it derives from this very Service
   * port.
   */
  private Optional<List<String>> ownLinks(
      int port, List<String> inForce, String project, ClusterView cluster) {
    ObjectNode request = request();
    JsonNode entry = request.path(EXPOSED).path(Integer.toString(port));
    if (entry.isMissingNode() || !isAccepted(request)) {
      return Optional.empty();
    }
    String reported =
        status(service).path("network_endpoint_groups").path(Integer.toString(port)).asText();
    List<String> recorded =
        cluster.endpointGroupsOf(key).stream()
            .filter(each -> each.isForPort(port))
            .map(each -> each.getMetadata().getName())
            .sorted()
            .toList();
    if (reported.isEmpty() && recorded.isEmpty() && !entry.has("name")) {
      return Optional.of(List.of());
    }
    return (recorded.isEmpty() || recorded.contains(reported)
            ? Stream.of(reported)
            : recorded.stream())
        .filter(
            name ->
                inForce.stream().anyMatch(link -> isOf(link, name))
                    ? recorded.contains(name) || NegNames.isGeneratedFor(name, key, port)
                    : recorded.contains(name) && NegNames.isGeneratedFor(name, key, port))
        .findFirst()
        .map(name -> links(key, name, project, cluster));
  }

  /**
   * Whether GKE accepts the annotation. If not, it makes none of the Service's groups, and leaves
   * neg-status as it is.
   */
  private boolean isAccepted(ObjectNode request) {
    return request.path(EXPOSED).properties().stream().allMatch(port -> hasPort(port.getKey()))
        && !(request.path("ingress").asBoolean()
            && request.path(EXPOSED).findValue("name") != null);
  }

  private boolean hasPort(String number) {
    return service.getSpec().getPorts().stream()
        .anyMatch(port -> port.getPort().toString().equals(number));
  }

  private void askForEdit(Set<Integer> routed) {
    ObjectNode request = request();
    ObjectNode exposed =
        request.get(EXPOSED) instanceof ObjectNode present ? present : request.putObject(EXPOSED);
    exposed.properties().removeIf(port -> !hasPort(port.getKey()));
    routed.forEach(port -> exposed.putObject(port.toString()));
    if (!isAccepted(request)) {
      request.remove("ingress");
    }
    collector.close(
        Reason.SERVICE_NEEDS_EDIT.at(
            ObjectField.annotation(service, NEG),
            "a Service without a selector must ask GKE for network endpoint groups itself, and"
                + " leave their names to GKE, so its routes answer 503",
            KubectlCommands.run("annotate service", key, "--overwrite", NEG + "=" + request)));
  }

  /**
   * The groups' self links, sorted. Whatever a status claims, they name only groups of this name in
   * this project.
   */
  private static List<String> links(
      ObjectKey holder, String name, String project, ClusterView cluster) {
    List<ServiceNetworkEndpointGroup> named = cluster.endpointGroupsNamed(name);
    // GKE's record also has the groups in other subnets, and only those that GKE has verified.
    Stream<String> reported =
        named.isEmpty()
            ? cluster.service(holder).stream()
                .flatMap(
                    each -> StreamSupport.stream(status(each).path("zones").spliterator(), false))
                .map(zone -> "/zones/" + zone.asText() + "/networkEndpointGroups/" + name)
            : named.stream()
                .filter(each -> each.service().equals(Optional.of(holder)))
                .flatMap(each -> each.linksInUse().stream());
    return reported
        .filter(link -> isOf(link, name))
        .map(GROUP::matcher)
        .filter(Matcher::find)
        .map(found -> API + "projects/" + project + found.group())
        .distinct()
        .sorted()
        .toList();
  }

  private static boolean isOf(String link, String name) {
    return NegNames.of(link).anyMatch(name::equals);
  }

  private static JsonNode status(Service service) {
    return JsonAnnotation.text(service, NEG_STATUS)
        .flatMap(text -> JsonAnnotation.parse(text).ifValid())
        .orElseGet(JsonNodeFactory.instance::objectNode);
  }

  private ObjectNode readAnnotation() {
    ObjectField field = ObjectField.annotation(service, NEG);
    String remedy = "Write it like {\"ingress\": true}";
    Consumer<String> report =
        fault -> collector.add(Reason.INVALID_ANNOTATION.at(field, "it " + fault, remedy));
    return JsonAnnotation.text(service, NEG)
        .flatMap(text -> JsonAnnotation.parse(text).orReport(report))
        .orElseGet(JsonNodeFactory.instance::objectNode);
  }
}
