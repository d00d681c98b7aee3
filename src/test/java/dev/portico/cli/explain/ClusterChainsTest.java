package dev.portico.cli.explain;

import static dev.portico.cli.InProcessCli.cause;
import static dev.portico.cli.InProcessCli.link;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.explain.apiservice.ApiServiceChain;
import dev.portico.cli.explain.service.ServiceChain;
import dev.portico.cli.render.TextRenderer;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.status.ClusterStatus;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Services, aggregated APIs and the status screen, on a cluster in memory. */
class ClusterChainsTest {
  private static final String API = "v1beta1.metrics.k8s.io";

  private final ObjectStore cluster = new ObjectStore();
  private final DiagnosisContext context =
      new DiagnosisContext(
          new StoreLookup(cluster),
          true,
          "shop",
          DiagnosisContext.Scope.WIDEST,
          Cluster.SYSTEM,
          Instant.now());

  @BeforeEach
  void deploy() {
    put(Node.class, "metadata: {name: node1}");
    put(Node.class, "metadata: {name: node2}");
    put(
        EndpointSlice.class,
        """
        metadata: {namespace: shop, name: web-1, labels: {kubernetes.io/service-name: web}}
        addressType: IPv4
        ports: [{name: '', port: 8443, protocol: TCP}]
        endpoints: [{addresses: [198.19.1.2], nodeName: node1, targetRef: {kind: Pod, name: web-a}}]
        """);
    service("", "", "");
  }

  private <T extends HasMetadata> void put(Class<T> type, String yaml, Object... values) {
    T object = Manifests.parse(type, yaml, values);
    object.getMetadata().setCreationTimestamp(Instant.EPOCH.toString());
    cluster.store(object);
  }

  private void service(String metadata, String spec, String status) {
    put(
        Service.class,
        """
        metadata: {namespace: shop, name: web, uid: u, %s}
        spec: {clusterIP: 198.18.0.9, clusterIPs: [198.18.0.9], ports: [{port: 443, protocol: TCP}], %s}
        status: {%s}
        """,
        metadata,
        spec,
        status);
  }

  private void agent() {
    put(
        NodeAgent.class,
        "--- {metadata: {name: cluster}, spec: {mode: Replace}, status: {desiredNodes: 2,"
            + " readyNodes: 2, conditions: [{type: Ready, status: 'True'}]}}");
  }

  private void pool() {
    put(
        AddressPool.class,
        "--- {metadata: {name: lan}, spec: {addresses: [192.0.2.200/30], allowExternalIPs: true},"
            + " status: {addresses: [192.0.2.200/30], used: 1, ipv4: {free: '3'}, conditions:"
            + " [{type: Ready, status: 'True'}]}}");
  }

  private void api(int port, String conditions) {
    put(
        APIService.class,
        "--- {metadata: {name: %s}, spec: {group: metrics.k8s.io, version: v1beta1, service:"
            + " {namespace: shop, name: web, port: %d}}, status: {conditions: [%s]}}",
        API,
        port,
        conditions);
  }

  private Explanation onNode(String node) {
    return ServiceChain.explain(context, "web", Optional.of(node));
  }

  @Test
  void theRulesAreShownOnlyWhereTheyArePorticos() {
    assertThat(onNode("node1").links())
        .extracting(ChainLink::name)
        .containsExactly("address", "proxy", "endpoints");
    assertThat(link(onNode("node1"), "proxy").summary()).isEqualTo("left to kube-proxy");
    service("labels: {service.kubernetes.io/service-proxy-name: portico}", "", "");
    assertThat(cause(onNode("node1"))).isEqualTo("proxy NoAgent");
    agent();
    assertThat(cause(onNode("node1"))).isEqualTo("OK");
    assertThat(link(onNode("node1"), "rules").details())
        .anyMatch(rule -> rule.matches("iptables -t nat -A .*--to-destination 198.19.1.2:8443"));
    put(
        Event.class,
        "--- {metadata: {namespace: shop, name: e}, involvedObject: {uid: u}, reason: RulesRefused,"
            + " message: No SCTP.}");
    assertThat(link(onNode("node1"), "proxy").reason()).isEqualTo("RulesRefused");
  }

  @Test
  void eachNodeMakesItsOwnChoice() {
    service("", "internalTrafficPolicy: Local", "");
    assertThat(link(onNode("node1"), "endpoints").details())
        .containsExactly("198.18.0.9:443/TCP to 198.19.1.2:8443 (policy Local)");
    assertThat(cause(onNode("node2"))).isEqualTo("endpoints NoLocalEndpoint");
  }

  @Test
  void anExternalAddressNeedsAPool() {
    pool();
    service("", "externalIPs: [192.0.2.200, 203.0.113.1]", "");
    assertThat(link(onNode("node1"), "externalAddress").state()).isEqualTo(ChainLink.State.WARNING);
    agent();
    assertThat(cause(onNode("node1"))).isEqualTo("externalAddress ExternalIPNotAllowed");
    assertThat(link(onNode("node1"), "rules").details().toString())
        .contains("192.0.2.200")
        .doesNotContain("203.0.113.1");
  }

  @Test
  void thePoolAndTheAnnouncerSayWhyAnAddressIsMissing() {
    service("", "type: LoadBalancer", "");
    assertThat(cause(onNode("node1"))).isEqualTo("address AddressPending");

    service("", "type: LoadBalancer, loadBalancerClass: portico.dev/pool", "");
    assertThat(onNode("node1").links())
        .extracting(ChainLink::reason)
        .startsWith("OperatorNotRunning", "AddressPending");
    assertThat(onNode("node1").cause().remedy()).doesNotContain("loadBalancerClass");
    service(
        "",
        "type: LoadBalancer",
        "conditions: [{type: portico.dev/AddressAssigned, status: 'False', reason: PoolExhausted,"
            + " message: It is full. Add more.}]");
    assertThat(onNode("node1").cause())
        .extracting(ChainLink::reason, ChainLink::remedy)
        .containsExactly("PoolExhausted", "Add more.");
    service(
        "",
        "type: LoadBalancer",
        "loadBalancer: {ingress: [{ip: 192.0.2.200}]}, conditions: [{type: portico.dev/Announced,"
            + " status: 'False', reason: NoInterface, message: None.}]");
    assertThat(cause(onNode("node1"))).isEqualTo("announcer NoInterface");
  }

  @Test
  void anApiIsFollowedFromItsBackendUp() {
    String unavailable = "{type: Available, status: 'False', reason: FailedDiscoveryCheck}";
    put(Namespace.class, "metadata: {name: old, deletionTimestamp: '2001-01-01T00:00:00Z'}");
    api(444, unavailable);
    assertThat(cause(ApiServiceChain.explain(context, API))).isEqualTo("service PortNotFound");
    api(443, unavailable);
    assertThat(ApiServiceChain.explain(context, API).cause().remedy())
        .contains("APIServiceMonitor");
    failingUnderAMonitor();
    Explanation explanation = ApiServiceChain.explain(context, API);
    assertThat(cause(explanation)).isEqualTo("probe ConnectionRefused");
    assertThat(explanation.cause().details())
        .containsExactly("pod web-a (198.19.1.2:8443): ConnectionRefused, it refuses");
    assertThat(link(explanation, "blocking").summary())
        .isEqualTo("It keeps 1 namespace in Terminating: old.");
    api(443, "{type: Available, status: 'True'}, {type: portico.dev/Reachable, status: 'True'}");
    assertThat(link(ApiServiceChain.explain(context, API), "operator"))
        .as("the conditions are as old as the operator's last write")
        .extracting(ChainLink::state, ChainLink::reason)
        .containsExactly(ChainLink.State.WARNING, "OperatorNotRunning");
    put(
        Lease.class,
        "metadata: {namespace: %s, name: portico-operator}\n"
            + "spec: {holderIdentity: a, renewTime: '%s'}",
        Cluster.SYSTEM,
        "2999-01-01T00:00:00.000000Z");
    assertThat(cause(ApiServiceChain.explain(context, API))).isEqualTo("OK");
    assertThat(link(ApiServiceChain.explain(context, API), "probe").details())
        .containsExactly("pod web-a (198.19.1.2:8443): Reachable");
  }

  private void failingUnderAMonitor() {
    api(
        443,
        "{type: Available, status: 'False'}, {type: portico.dev/Reachable, status: 'False', reason:"
            + " ConnectionRefused, message: It refuses. Check the port.}");
    put(
        APIServiceMonitor.class,
        """
        metadata: {name: all}
        spec: {}
        status:
          conditions: [{type: Ready, status: 'True'}]
          monitoredCount: 1
          failing:
            - name: %s
              blockedNamespaceCount: 1
              endpoints: [{address: '198.19.1.2:8443', pod: web-a, reason: ConnectionRefused, message: it refuses}]
        """,
        API);
  }

  @Test
  void oneScreenHasEveryJob() {
    pool();
    agent();
    failingUnderAMonitor();
    service(
        "",
        "type: LoadBalancer",
        "conditions: [{type: portico.dev/Announced, status: Unknown, reason: AnnouncerSilent,"
            + " message: It is silent.}]");
    assertThat(TextRenderer.of(ClusterStatus.of(context), false))
        .isEqualTo(
            """
            error: OperatorNotRunning
              No operator has run in namespace portico-system.
              Install Portico, or name its namespace with --portico-namespace.
            error: ConnectionRefused
              APIService v1beta1.metrics.k8s.io: It refuses.
              Check the port.
            warning: AnnouncerSilent
              Service shop/web: It is silent.

            KIND               NAME                    READY  STATE
            Operator           portico-system          no     not running
            AddressPool        lan                     yes    192.0.2.200/30: 1 used, 3 IPv4 free
            NodeAgent          cluster                 yes    in place of kube-proxy, serving on 2 of 2 nodes
            APIServiceMonitor  all                     yes    watches 1 API
            APIService         v1beta1.metrics.k8s.io  no     Service shop/web, keeps 1 namespace in Terminating

            2 errors and 1 warning.
            """);
  }
}
