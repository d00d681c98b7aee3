package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** Asks for conditions on APIServices that name the cause of a failure. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@Plural("apiservicemonitors")
@ShortNames("apimon")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription(
    "Probes the backends of aggregated APIs, and keeps conditions on their APIServices that say"
        + " what is wrong.")
@AdditionalPrinterColumn(
    name = "Monitored",
    jsonPath = ".status.monitoredCount",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Failing",
    jsonPath = ".status.failingCount",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Ready",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(
    name = "Reason",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(
    name = "Age",
    jsonPath = ".metadata.creationTimestamp",
    type = AdditionalPrinterColumn.Type.DATE)
public final class APIServiceMonitor
    extends CustomResource<APIServiceMonitorSpec, APIServiceMonitorStatus> {
  public APIServiceMonitorSpec specOrDefault() {
    return requireNonNullElse(getSpec(), APIServiceMonitorSpec.DEFAULT);
  }

  public APIServiceMonitorStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), APIServiceMonitorStatus.EMPTY);
  }
}
