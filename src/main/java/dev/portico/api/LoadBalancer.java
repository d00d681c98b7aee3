package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** One front end. It copies its class's settings, and so keeps working when the class is gone. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@ShortNames("lb")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription("One front end and its addresses. Only the operator writes it.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@AdditionalPrinterColumn(name = "Class", jsonPath = ".spec.loadBalancerClass")
@AdditionalPrinterColumn(name = "Address", jsonPath = ".status.addresses[0]")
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
public final class LoadBalancer extends CustomResource<LoadBalancerSpec, LoadBalancerStatus> {

  public LoadBalancerStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), LoadBalancerStatus.EMPTY);
  }

  /** That of the status, or zero if it is from before a restore. */
  public long servedRevision() {
    long revision = statusOrEmpty().servedRevision();
    return ResourceVersions.precedes(revision, this) ? revision : 0;
  }
}
