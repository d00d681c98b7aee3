package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;

/** An administrator's addresses, for LoadBalancer Services and external IPs. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@Plural("addresspools")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription(
    "Addresses that LoadBalancer Services are given, and that Services may name as external IPs.")
@ValidationRule(
    value = "has(self.spec)",
    message = "spec is required; the least is spec: {addresses: [192.0.2.200-192.0.2.250]}")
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
@AdditionalPrinterColumn(name = "Addresses", jsonPath = ".spec.addresses")
@AdditionalPrinterColumn(
    name = "Used",
    jsonPath = ".status.used",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Free IPv4", jsonPath = ".status.ipv4.free")
@AdditionalPrinterColumn(name = "Free IPv6", jsonPath = ".status.ipv6.free")
public final class AddressPool extends CustomResource<AddressPoolSpec, AddressPoolStatus> {
  public AddressPoolStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), AddressPoolStatus.EMPTY);
  }
}
