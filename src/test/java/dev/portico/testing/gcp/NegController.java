package dev.portico.testing.gcp;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Stands in for GKE's controller of network endpoint groups. */
public record NegController(FakeCloud cloud) {
  static final String NEG_STATUS = "cloud.google.com/neg-status";
  private static final List<String> ZONES = List.of("test1-a", "test1-b");
  private static final String CLUSTER_ID = "0123abcd";

  /** What GKE writes for a Service: its annotation, and a record for each port. */
  public record Report(String status, List<ServiceNetworkEndpointGroup> records) {}

  /**
   * Makes the groups. Like GKE it touches nothing, not even a forged status, if the request is bad.
   */
  public Optional<Report> sync(Service service) {
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    JsonNode request =
        Manifests.parse(
            JsonNode.class, "%s", annotations.getOrDefault("cloud.google.com/neg", "{}"));
    JsonNode exposed = request.path("exposed_ports");
    List<ServicePort> ports =
        service.getSpec().getPorts().stream()
            .filter(port -> exposed.has(port.getPort().toString()))
            .toList();
    if (ports.isEmpty()
        || ports.size() < exposed.size()
        || (request.path("ingress").asBoolean() && exposed.findValue("name") != null)) {
      return Optional.empty();
    }
    ObjectKey key = ObjectKey.of(service);
    // Answers name the Service whose pods a group holds.
    ObjectKey pods = key.sibling(annotations.getOrDefault("portico.dev/companion-of", key.name()));
    ObjectNode status = JsonNodeFactory.instance.objectNode();
    List<ServiceNetworkEndpointGroup> records = new ArrayList<>();
    for (ServicePort port : ports) {
      String number = port.getPort().toString();
      String name = exposed.path(number).path("name").asText(generatedName(key, number));
      status.withObjectProperty("network_endpoint_groups").put(number, name);
      List<String> paths = ZONES.stream().map(zone -> path(zone, name)).toList();
      paths.forEach(
          path ->
              cloud.put(
                  path,
                  status
                      .objectNode()
                      .put("description", pods + ":" + requireNonNullElse(port.getName(), ""))));
      records.add(record(key, port.getPort(), name, paths));
    }
    ZONES.forEach(status.putArray("zones")::add);
    return Optional.of(new Report(status.toString(), records));
  }

  public static String path(String zone, String name) {
    return "projects/" + FakeCloud.PROJECT + "/zones/" + zone + "/networkEndpointGroups/" + name;
  }

  public static ServiceNetworkEndpointGroup record(
      ObjectKey service, int port, String name, List<String> paths) {
    return Manifests.parse(
        ServiceNetworkEndpointGroup.class,
        """
        metadata:
          namespace: %s
          name: %s
          labels: {networking.gke.io/service-name: %s, networking.gke.io/service-port: "%d"}
        status: {networkEndpointGroups: [%s]}
        """,
        service.namespace(),
        name,
        service.name(),
        port,
        paths.stream()
            .map(path -> "{selfLink: 'https://www.googleapis.com/compute/beta/" + path + "'}")
            .collect(Collectors.joining(", ")));
  }

  /** Namespace, name and port share 38 characters in proportion. */
  private static String generatedName(ObjectKey service, String port) {
    String[] parts = {service.namespace(), service.name(), port};
    String digest = StoredNames.digest(CLUSTER_ID + ";" + String.join(";", parts), 8);
    int total = String.join("", parts).length();
    if (total > 38) {
      int[] kept =
          Arrays.stream(parts)
              .mapToInt(part -> part.length() - part.length() * (total - 38) / total - 1)
              .toArray();
      int spare = 38 - Arrays.stream(kept).sum();
      Arrays.setAll(parts, i -> parts[i].substring(0, kept[i] + (i < spare ? 1 : 0)));
    }
    return "k8s1-" + CLUSTER_ID + "-" + String.join("-", parts) + "-" + digest;
  }
}
