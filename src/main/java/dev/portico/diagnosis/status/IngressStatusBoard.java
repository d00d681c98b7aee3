package dev.portico.diagnosis.status;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StatusCondition;
import dev.portico.diagnosis.Ready;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.offline.ProviderKind;
import dev.portico.report.Finding;
import dev.portico.report.StatusReport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Load balancers, their classes and their Ingresses. */
final class IngressStatusBoard {
  private IngressStatusBoard() {}

  static void fill(Board board, Viewpoint view) {
    Viewpoint.Reach<RouteTable> reach = view.widest(RouteTable.class);
    List<RouteTable> tables =
        board.read(reach.seen()).stream()
            .filter(table -> view.asksAbout(ObjectKey.of(table)))
            .toList();
    Optional<String> namespace =
        view.scope() == Viewpoint.Scope.ONE ? Optional.of(view.namespace()) : reach.limitedTo();
    for (LoadBalancerClass each : board.read(view.lookup().list(LoadBalancerClass.class, ""))) {
      List<StatusCondition> conditions = each.statusOrEmpty().conditions();
      board.check(each, conditions);
      Stream.of(Reason.Topic.CERTIFICATES, Reason.Topic.SETTINGS)
          .flatMap(topic -> Ready.failing(conditions, topic.conditionType()).stream())
          .filter(unused -> StatusCondition.holds(conditions, StatusCondition.READY))
          .forEach(
              warning ->
                  board.add(
                      Problem.Severity.WARNING,
                      warning,
                      LoadBalancerClass.KIND + " " + ObjectKey.of(each)));
    }
    Seen<LoadBalancer> loadBalancers = view.lookup().list(LoadBalancer.class, "");
    Map<String, Long> served =
        tables.stream()
            .flatMap(table -> table.loadBalancers().stream())
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    for (LoadBalancer each : board.read(loadBalancers)) {
      LoadBalancerStatus status = each.statusOrEmpty();
      long ingresses = served.getOrDefault(each.getMetadata().getName(), 0L);
      if (namespace.isEmpty() || ingresses > 0) {
        board.add(
            each,
            status.conditions(),
            ProviderKind.of(each.getSpec())
                + " at "
                + (status.addresses().isEmpty() ? "no address" : Words.join(status.addresses()))
                + ", "
                + Words.count(ingresses, "Ingress"));
      }
    }
    tables.forEach(table -> problems(board, table, loadBalancers.isDenied()));
    if (!tables.isEmpty() || (namespace.isPresent() && !reach.seen().isDenied())) {
      long ready =
          tables.stream()
              .filter(
                  table ->
                      StatusCondition.holds(
                          table.statusOrEmpty().conditions(), StatusCondition.READY))
              .count();
      board.add(
          new StatusReport.Part(
              "Ingress",
              namespace.map(name -> name + "/*").orElse("*"),
              ready == tables.size(),
              ready + " of " + tables.size() + " ready"));
    }
  }

  /** A load balancer's own fault is listed once, unless only its Ingresses can tell of it. */
  private static void problems(Board board, RouteTable table, boolean speaksForLoadBalancer) {
    RouteTableStatus status = table.statusOrEmpty();
    status.problems().forEach(problem -> board.add(Finding.of(problem)));
    Ready.failing(status.conditions(), StatusCondition.READY)
        .filter(ready -> Problem.errors(status.problems()).isEmpty())
        .filter(ready -> speaksForLoadBalancer || !ready.reason().equals("LoadBalancerUnavailable"))
        .ifPresent(
            ready ->
                board.add(
                    new Finding(
                        Problem.Severity.ERROR,
                        ready.reason(),
                        "Ingress " + ObjectKey.of(table),
                        null,
                        ready.message(),
                        null,
                        null,
                        null)));
  }
}
