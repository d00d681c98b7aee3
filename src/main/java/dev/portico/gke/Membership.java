package dev.portico.gke;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.routing.ClusterView;
import dev.portico.routing.DnsNames;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How the cloud reaches a Service port: through network endpoint groups, or a node port. */
public final class Membership {
  public static final String NEG = "cloud.google.com/neg";
  public static final String NEG_STATUS = "cloud.google.com/neg-status";
  private static final String EXPOSED = "exposed_ports";
  private static final String API = "https://www.googleapis.com/compute/v1/";
  private static final Pattern GROUP =
      Pattern.compile(
          "projects/[-a-z0-9.:]{1,100}/zones/[-a-z0-9]{1,63}/networkEndpointGroups/[-a-z0-9]{1,63}$");

  private final Service service;
  private final ObjectKey key;
  private final Findings findings;

  Membership(Service service, Findings findings) {
    this.service = service;
    this.key = ObjectKey.of(service);
    this.findings = findings;
  }

  Optional<Integer> nodePort(ServicePort port) {
    Optional<Integer> nodePort = Optional.ofNullable(port.getNodePort());
    if (nodePort.isEmpty()) {
      String patch =
          "LoadBalancer".equals(service.getSpec().getType())
              ? "{\"spec\":{\"allocateLoadBalancerNodePorts\":true}}"
              : "{\"spec\":{\"type\":\"NodePort\"}}";
      findings.close(
          Reason.SERVICE_NEEDS_EDIT.at(
              Field.of(service, "spec.type"),
              "instance groups need a node port and it has none, so its routes answer 503",
              "None".equals(service.getSpec().getClusterIP())
                  ? "A headless Service cannot have one, so route to another Service, of type"
                      + " NodePort"
                  : Edits.run("patch service", key, "--type merge --patch", patch)));
    }
    return nodePort;
  }

  /** The annotation, or an empty object in place of one that is absent or broken. */
  ObjectNode request() {
    return read(NEG, "Write it like {\"exposed_ports\": {\"80\": {}}}");
  }

  /**
   * Self links, sorted.
   *
   * @param routed every port that is routed to, so that one edit does for all of them
   */
  List<String> endpointGroups(int port, Set<Integer> routed, String project, ClusterView cluster) {
    ObjectNode request = request();
    if (!request.path(EXPOSED).has(Integer.toString(port))) {
      ObjectNode exposed =
          request.get(EXPOSED) instanceof ObjectNode present ? present : request.putObject(EXPOSED);
      routed.forEach(each -> exposed.putIfAbsent(each.toString(), exposed.objectNode()));
      findings.close(
          Reason.SERVICE_NEEDS_EDIT.at(
              Field.annotation(service, NEG),
              "GKE makes network endpoint groups for Portico only for exposed_ports, so routes to"
                  + " any other port answer 503",
              Edits.run("annotate service", key, "--overwrite", NEG + "=" + request)));
      return List.of();
    }
    List<String> links =
        links(port, project, cluster).stream()
            .map(GROUP::matcher)
            .filter(Matcher::find)
            .map(found -> API + found.group())
            .distinct()
            .sorted()
            .toList();
    if (links.isEmpty()) {
      findings.add(
          Reason.ENDPOINT_GROUPS_PENDING.at(
              Field.annotation(service, NEG_STATUS),
              "GKE has reported no network endpoint group of this Service for port " + port,
              "If this lasts, read the Service's Events; off GKE, use a class with instance"
                  + " groups"));
    }
    return links;
  }

  private List<String> links(int port, String project, ClusterView cluster) {
    ObjectNode status = read(NEG_STATUS, "Remove it, and GKE writes it again");
    String name = status.path("network_endpoint_groups").path(Integer.toString(port)).asText();
    List<ServiceNetworkEndpointGroup> named = cluster.endpointGroupsNamed(name);
    List<ServiceNetworkEndpointGroup> own =
        named.stream()
            .filter(each -> key.namespace().equals(each.getMetadata().getNamespace()))
            .toList();
    // GKE's own records also know the groups in other subnets, and outlive a replaced annotation.
    List<String> recorded =
        (own.isEmpty()
                ? cluster.endpointGroupsOf(key).stream().filter(each -> each.isForPort(port))
                : own.stream())
            .flatMap(each -> each.linksInUse().stream())
            .toList();
    // A tenant can write the annotation, and must not reach another namespace's pods with it.
    if (!recorded.isEmpty() || !named.isEmpty() || !DnsNames.isCloudName(name)) {
      return recorded;
    }
    List<String> links = new ArrayList<>();
    for (JsonNode zone : status.path("zones")) {
      if (DnsNames.isCloudName(zone.asText())) {
        links.add(
            "projects/" + project + "/zones/" + zone.asText() + "/networkEndpointGroups/" + name);
      }
    }
    return links;
  }

  private ObjectNode read(String annotation, String remedy) {
    return JsonAnnotation.text(service, annotation)
        .flatMap(
            text ->
                JsonAnnotation.parse(text)
                    .orReport(
                        fault ->
                            findings.add(
                                Reason.INVALID_ANNOTATION.at(
                                    Field.annotation(service, annotation), "it " + fault, remedy))))
        .orElseGet(JsonNodeFactory.instance::objectNode);
  }
}
