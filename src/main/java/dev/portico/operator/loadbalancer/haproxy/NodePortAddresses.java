package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.Exposure;
import dev.portico.api.Exposure.IpFamilyPolicy;
import dev.portico.api.HaproxySettings;
import dev.portico.api.core.Nodes;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import io.fabric8.kubernetes.api.model.HostIP;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAddress;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The addresses of a load balancer with node ports or host ports. They end up in DNS, so a node
 * stays while its pod is replaced, and also without a pod where every node answers.
 *
 * @param before the addresses that are published now
 * @param published the nodes that have them
 */
record NodePortAddresses(
    HaproxySettings settings,
    Optional<Service> service,
    List<String> before,
    List<Node> published) {

  /** The second argument names the nodes whose pod is stopping or starting. */
  List<String> of(List<Pod> ready, Set<String> changing) {
    boolean everyNodeAnswers =
        settings.exposure().externalTrafficPolicy() == Exposure.TrafficPolicy.CLUSTER;
    List<List<String>> serving = ready.stream().map(pod -> of(pod.getStatus())).distinct().toList();
    List<List<String>> kept =
        published.stream()
            .filter(Nodes::takesPods)
            .filter(node -> everyNodeAnswers || changing.contains(node.getMetadata().getName()))
            .map(this::of)
            .toList();
    List<List<String>> chosen =
        new ArrayList<>(
            everyNodeAnswers ? kept.stream().limit(settings.replicas()).toList() : serving);
    for (List<String> node : everyNodeAnswers ? serving : kept) {
      if (chosen.size() < settings.replicas()
          && chosen.stream().allMatch(other -> Collections.disjoint(node, other))) {
        chosen.add(node);
      }
    }
    return chosen.stream().flatMap(List::stream).toList();
  }

  private List<String> of(PodStatus pod) {
    List<String> host =
        Stream.concat(
                Stream.ofNullable(pod.getHostIP()), pod.getHostIPs().stream().map(HostIP::getIp))
            .distinct()
            .toList();
    if (settings.exposure().type() == Exposure.Type.NODE_PORT) {
      return inFamiliesOfService(host);
    }
    // A host port is translated to the pod's address of the same family.
    List<String> families = pod.getPodIPs().stream().map(each -> family(each.getIp())).toList();
    List<String> reachable =
        host.stream()
            .filter(each -> families.isEmpty() || families.contains(family(each)))
            .toList();
    IpFamilyPolicy policy = settings.exposure().ipFamilyPolicy();
    if (policy == IpFamilyPolicy.REQUIRE_DUAL_STACK && reachable.size() < 2) {
      return List.of();
    }
    return reachable.stream().limit(policy == IpFamilyPolicy.SINGLE_STACK ? 1 : 2).toList();
  }

  private List<String> of(Node node) {
    List<NodeAddress> all = node.getStatus().getAddresses();
    Stream<String> shown = all.stream().map(NodeAddress::getAddress).filter(before::contains);
    if (settings.exposure().type() != Exposure.Type.NODE_PORT) {
      return shown.toList();
    }
    Stream<String> internal =
        all.stream()
            .filter(each -> "InternalIP".equals(each.getType()))
            .map(NodeAddress::getAddress);
    return inFamiliesOfService(Stream.concat(shown, internal).toList());
  }

  /** The first of each. */
  private List<String> inFamiliesOfService(List<String> addresses) {
    return service.stream()
        .flatMap(found -> found.getSpec().getIpFamilies().stream())
        .flatMap(name -> addresses.stream().filter(each -> family(each).equals(name)).limit(1))
        .toList();
  }

  private static String family(String address) {
    return IpAddress.parse(address).map(IpAddress::family).map(IpFamily::toString).orElse("");
  }
}
