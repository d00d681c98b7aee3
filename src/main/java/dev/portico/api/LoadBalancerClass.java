package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;

/** An administrator's parameters for the IngressClasses that point at it. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@Plural("loadbalancerclasses")
@ShortNames("lbclass")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription("The parameters of an IngressClass whose controller is portico.dev/ingress.")
@ValidationRule(
    value = "has(self.spec)",
    message = "spec is required; the least is spec: {haproxy: {}}")
@ValidationRule(
    value = "self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$')",
    message =
        "metadata.name becomes part of a Service name: use at most 40 lower-case letters, digits"
            + " and hyphens")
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
public final class LoadBalancerClass
    extends CustomResource<LoadBalancerClassSpec, LoadBalancerClassStatus> {
  public static final String KIND = "LoadBalancerClass";

  public LoadBalancerClassStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), new LoadBalancerClassStatus(List.of()));
  }
}
