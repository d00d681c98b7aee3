package dev.portico.cli.status;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.FailingConditions;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.cli.report.Wording;
import dev.portico.operator.ingress.IngressAddress;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Load balancers, their classes and their Ingresses. */
final class IngressSection {
  private IngressSection() {}

  static void addTo(StatusReportBuilder report, DiagnosisContext context) {
    DiagnosisContext.ScopedList<RouteTable> listed = context.listWidest(RouteTable.class);
    List<RouteTable> tables =
        report.read(listed.result()).stream()
            .filter(table -> context.isInScope(ObjectKey.of(table)))
            .toList();
    Optional<String> namespace =
        context.scope() == DiagnosisContext.Scope.ONE
            ? Optional.of(context.namespace())
            : listed.limitedTo();
    for (LoadBalancerClass each : report.read(context.lookup().listAll(LoadBalancerClass.class))) {
      List<StatusCondition> conditions = each.statusOrEmpty().conditions();
      String object = LoadBalancerClass.KIND + " " + ObjectKey.of(each);
      report.check(each, conditions);
      Stream.of(ConditionTypes.CERTIFICATES_VALID, ConditionTypes.SETTINGS_APPLIED)
          .flatMap(topic -> FailingConditions.find(conditions, topic).stream())
          .filter(unused -> StatusCondition.holds(conditions, ConditionTypes.READY))
          .forEach(warning -> report.add(Problem.Severity.WARNING, warning, object));
    }
    ReadResult<LoadBalancer> loadBalancers = context.lookup().listAll(LoadBalancer.class);
    Map<String, Long> served =
        tables.stream()
            .flatMap(table -> table.loadBalancers().stream())
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    for (LoadBalancer each : report.read(loadBalancers)) {
      LoadBalancerStatus status = each.statusOrEmpty();
      long ingresses = served.getOrDefault(each.getMetadata().getName(), 0L);
      if (namespace.isEmpty() || ingresses > 0) {
        report.add(
            each,
            status.conditions(),
            ProviderKind.of(each.getSpec())
                + " at "
                + (status.addresses().isEmpty() ? "no address" : Wording.join(status.addresses()))
                + ", "
                + Wording.count(ingresses, "Ingress"));
      }
    }
    tables.forEach(table -> problems(report, table, loadBalancers.isDenied()));
    if (!listed.result().isDenied() && !listed.result().unknownKind()) {
      missingTables(report, context, tables, listed.limitedTo().orElse(""));
    }
    if (!tables.isEmpty() || (namespace.isPresent() && !listed.result().isDenied())) {
      long ready =
          tables.stream()
              .map(table -> table.statusOrEmpty().conditions())
              .filter(conditions -> StatusCondition.holds(conditions, ConditionTypes.READY))
              .count();
      long sideBySide = tables.stream().filter(table -> table.foreignClass().isPresent()).count();
      report.add(
          new StatusReport.Part(
              "Ingress",
              namespace.map(name -> name + "/*").orElse("*"),
              ready == tables.size(),
              ready
                  + " of "
                  + tables.size()
                  + " ready"
                  + (sideBySide == 0
                      ? ""
                      : ", " + sideBySide + " side by side with another controller")));
    }
  }

  /** Not being allowed to read Ingresses hides little, so it is not noted. */
  private static void missingTables(
      StatusReportBuilder report,
      DiagnosisContext context,
      List<RouteTable> tables,
      String namespace) {
    Set<ObjectKey> served = tables.stream().map(RouteTable::sourceKey).collect(Collectors.toSet());
    ProblemText text =
        new ProblemText(
            Optional.empty(),
            "it has lost its RouteTable, so none of its routes is served.",
            "The operator makes it again; if this lasts, read the operator's log.");
    context.lookup().list(Ingress.class, namespace).items().stream()
        .filter(
            ingress ->
                ingress.hasFinalizer(StoredNames.FINALIZER) && !ingress.isMarkedForDeletion())
        // One that is being released has given up its address first.
        .filter(ingress -> !IngressAddress.of(ingress).isEmpty())
        .map(ObjectKey::of)
        .filter(key -> context.isInScope(key) && !served.contains(key))
        .forEach(
            key ->
                report.add(
                    Finding.of(
                        Problem.Severity.ERROR, "RouteTableMissing", text, "Ingress " + key)));
  }

  /** A load balancer's fault is repeated for an Ingress only if the LoadBalancer cannot be read. */
  private static void problems(
      StatusReportBuilder report, RouteTable table, boolean loadBalancerHidden) {
    RouteTableStatus status = table.statusOrEmpty();
    status.problems().forEach(problem -> report.add(Finding.of(problem)));
    FailingConditions.find(status.conditions(), ConditionTypes.READY)
        .filter(ready -> Problem.errors(status.problems()).isEmpty())
        .filter(ready -> loadBalancerHidden || !ready.reason().equals("LoadBalancerUnavailable"))
        .ifPresent(ready -> report.add(notReady(table, ready)));
  }

  private static Finding notReady(RouteTable table, StatusCondition ready) {
    ProblemText text = new ProblemText(Optional.empty(), ready.message(), "");
    return Finding.of(
        Problem.Severity.ERROR, ready.reason(), text, "Ingress " + ObjectKey.of(table));
  }
}
