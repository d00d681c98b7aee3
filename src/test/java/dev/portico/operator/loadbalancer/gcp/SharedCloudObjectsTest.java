package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.GcpSettings;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWrite;
import dev.portico.operator.loadbalancer.gcp.resources.ComputeInstance;
import dev.portico.operator.loadbalancer.gcp.resources.DesiredObject;
import dev.portico.operator.loadbalancer.gcp.resources.FirewallRule;
import dev.portico.operator.loadbalancer.gcp.resources.InstanceGroups;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The firewall rule and the instance groups. */
class SharedCloudObjectsTest {
  private static final SortedSet<Integer> PORTS = new TreeSet<>(Set.of(80, 81, 8080));
  private static final GcpSettings SHARED_VPC =
      Manifests.parse(
          GcpSettings.class,
          "project: service\n"
              + "cluster: test\n"
              + "nodeTags: [a, b]\n"
              + "network: projects/host/global/networks/shared");

  @Test
  void onASharedVpcTheRuleIsInTheNetworksProjectAndARefusalPrintsTheCommand() {
    CloudScope scope = CloudScope.ofFirewall(SHARED_VPC, "gce");
    DesiredObject wanted = FirewallRule.wanted(scope, PORTS).get(0);
    ComputeObject rule = (ComputeObject) scope.object(new CloudWrite.Write(wanted, Set.of()));
    rule.setStatus(
        Manifests.parse(
            JsonNode.class,
            "conditions: [{type: Ready, status: 'False', reason: UpdateFailed, message: 'Error"
                + " 403'}]"));

    assertThat(rule.getMetadata().getAnnotations()).containsEntry(ComputeObject.PROJECT, "host");
    assertThat(ObservedObject.of(rule).failure().orElseThrow().message())
        .contains(
            "`gcloud compute firewall-rules create "
                + wanted.name()
                + " --project host --network shared --allow tcp:80-81,tcp:8080 --source-ranges"
                + " 130.211.0.0/22,35.191.0.0/16 --target-tags a,b`");
  }

  @Test
  void aGroupHoldsTheNodesOfOneSubnet() {
    List<ComputeInstance> machines =
        List.of(machine("a", "first"), machine("b", "second"), machine("c", "second"));

    assertThat(members(machines)).containsExactly("b", "c");
  }

  private static List<String> members(List<ComputeInstance> machines) {
    return InstanceGroups.wanted(
            CloudScope.ofInstanceGroups(SHARED_VPC), PORTS, machines, List.of())
        .get(0)
        .spec()
        .path("instances")
        .findValuesAsText("external")
        .stream()
        .map(link -> link.substring(link.lastIndexOf('/') + 1))
        .toList();
  }

  private static ComputeInstance machine(String name, String subnet) {
    return ComputeInstance.of(
            Manifests.parse(
                Node.class,
                "metadata: {name: %s, labels: {cloud.google.com/gke-node-pool-subnet: '%s'}}\n"
                    + "spec: {providerID: 'gce://service/test1-a/%1$s'}",
                name,
                subnet))
        .orElseThrow();
  }
}
