package dev.portico.cli.status;

import dev.portico.cli.diagnosis.DefinitionsLink;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.OperatorLink;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StatusReport;
import io.fabric8.kubernetes.api.model.flowcontrol.v1.FlowSchema;
import java.util.stream.Stream;

/** Builds the report of portico status. */
public final class ClusterStatus {
  private static final String FLOW_SCHEMA = "portico-leases";

  private ClusterStatus() {}

  public static StatusReport of(DiagnosisContext context) {
    StatusReportBuilder report = new StatusReportBuilder();
    operator(report, context);
    DefinitionsLink.broken(context, DefinitionsLink.ALL).ifPresent(report::add);
    IngressSection.addTo(report, context);
    NodeSection.addTo(report, context);
    ApiServiceSection.addTo(report, context);
    return report.report();
  }

  private static void operator(StatusReportBuilder report, DiagnosisContext context) {
    ChainLink link = OperatorLink.of(context);
    if (link.state() == ChainLink.State.UNKNOWN) {
      report.unknown(link.summary());
      return;
    }
    report.add(
        new StatusReport.Part(
            "Operator",
            context.porticoNamespace(),
            !link.breaks(),
            link.breaks() ? "not running" : link.summary()));
    if (link.breaks()) {
      report.add(link);
    } else {
      flowSchema(report, context);
    }
  }

  /**
   * An OLM bundle cannot install the FlowSchema. Portico works without it, so its absence is shown
   * as a row and not as a problem.
   */
  private static void flowSchema(StatusReportBuilder report, DiagnosisContext context) {
    ReadResult<FlowSchema> result = context.lookup().get(FlowSchema.class, FLOW_SCHEMA);
    boolean covers =
        report.read(result).stream()
            .flatMap(schema -> schema.getSpec().getRules().stream())
            .flatMap(rule -> rule.getSubjects().stream())
            .flatMap(subject -> Stream.ofNullable(subject.getServiceAccount()))
            .anyMatch(account -> context.porticoNamespace().equals(account.getNamespace()));
    if (!covers && !result.isDenied()) {
      report.add(
          new StatusReport.Part(
              "FlowSchema",
              FLOW_SCHEMA,
              false,
              "%s, so a busy API server may let Leases expire; apply flow-schema.yaml"
                  .formatted(
                      result.isAbsent()
                          ? "missing"
                          : "not for namespace " + context.porticoNamespace())));
    }
  }
}
