package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.FirstReleaseForm;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.cli.InProcessCli;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.PlanReport;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.RoutingCase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The routing cases as real requests, through the operator and HAProxy. */
class RoutingCasesIT {
  private static final String CLASS = "portico";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static HaproxyProcess shared;

  @BeforeAll
  static void startLoadBalancer() {
    RIG.addClass(CLASS, Rig.HAPROXY);
    shared = RIG.startHaproxy(CLASS);
  }

  @AfterAll
  static void stopLoadBalancer() {
    shared.close();
  }

  @ParameterizedTest
  @MethodSource("dev.portico.testing.RoutingCase#all")
  void requestsGoWhereExpected(RoutingCase routingCase) {
    List<Ingress> ingresses =
        routingCase.input().stream()
            .filter(Ingress.class::isInstance)
            .map(Ingress.class::cast)
            .toList();
    routingCase.input().forEach(RoutingCasesIT::apply);
    String loadBalancer =
        CLUSTER.table(ingresses.get(0)).getSpec().attachments().get(0).loadBalancer();
    HaproxyProcess haproxy = loadBalancer.equals(CLASS) ? shared : RIG.startHaproxy(loadBalancer);
    try {
      eventually(
          () ->
              assertThat(routingCase.answers(haproxy::get))
                  .isEqualTo(routingCase.expected().requests()));
      eventually(
          () ->
              assertThat(
                      routingCase.reasons(
                          key -> CLUSTER.get(RouteTable.class, key).getStatus().problems()))
                  .isEqualTo(routingCase.expected().problems()));
      assertThatTheCommandsAgree(routingCase, loadBalancer, routingCase.answers(haproxy::get));
    } finally {
      if (haproxy != shared) {
        haproxy.close();
      }
      CLUSTER.deleteAndWait(
          routingCase.input().stream()
              .filter(object -> !(object instanceof LoadBalancerClass))
              .toArray(HasMetadata[]::new));
      RIG.addClass(CLASS, Rig.HAPROXY);
    }
  }

  private static void assertThatTheCommandsAgree(
      RoutingCase routingCase, String loadBalancer, Map<String, String> answers) {
    List<RouteTable> planned =
        Arrays.stream(routingCase.offline("plan", "-o", "yaml").out().split("(?m)^---$"))
            .filter(document -> document.contains("\nkind: \"RouteTable\""))
            .map(document -> Manifests.parse(RouteTable.class, "%s", document))
            .toList();
    assertThat(planned)
        .hasSize((int) routingCase.input().stream().filter(Ingress.class::isInstance).count());
    List<RouteTable> stored = planned.stream().map(CLUSTER::reread).toList();
    assertThat(planned.stream().map(RouteTable::getSpec).toList())
        .usingRecursiveComparison()
        .ignoringFields("source.created", "claims.since")
        .isEqualTo(
            stored.stream().map(RouteTable::getSpec).map(FirstReleaseForm::removed).toList());
    assertThat(
            routingCase
                .offline("plan", "-o", "json", "--ignore", "DuplicateObject")
                .as(PlanReport.class)
                .problems())
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("file", "line")
        .containsExactlyInAnyOrderElementsOf(
            stored.stream()
                .flatMap(table -> table.getStatus().problems().stream())
                .map(Finding::of)
                .toList());
    assertThat(routingCase.explained()).isEqualTo(answers);
    assertThat(
            routingCase.answers(
                (host, path) ->
                    RoutingCase.outcome(
                        InProcessCli.explain(
                            CLUSTER.kubeconfig(),
                            host + path + " --load-balancer " + loadBalancer))))
        .isEqualTo(answers);
  }

  private static void apply(HasMetadata object) {
    if (object instanceof Namespaced) {
      CLUSTER.namespace(object.getMetadata().getNamespace());
    }
    CLUSTER.apply(object);
    if (object instanceof Service service) {
      ObjectKey key = ObjectKey.of(service);
      service
          .getSpec()
          .getPorts()
          .forEach(port -> RIG.addEndpoint(key, port.getName(), key + ":" + port.getName()));
    } else if (object instanceof Ingress ingress) {
      eventually(() -> assertThat(CLUSTER.table(ingress).getStatus()).isNotNull());
    } else if (object instanceof LoadBalancerClass loadBalancerClass) {
      CLUSTER.awaitCondition(
          () -> CLUSTER.reread(loadBalancerClass),
          found -> found.statusOrEmpty().conditions(),
          "Accepted",
          "Accepted");
    }
  }
}
