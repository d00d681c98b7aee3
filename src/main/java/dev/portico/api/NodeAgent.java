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

/** Has the operator run {@code portico agent} on the nodes. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@Plural("nodeagents")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription(
    "Runs Portico's agent on the nodes, which serves Service addresses with iptables.")
@ValidationRule(value = "has(self.spec)", message = "spec is required; the least is spec: {}")
@ValidationRule(
    value = "self.metadata.name == 'cluster'",
    message = "metadata.name must be cluster: a node has room for one agent")
@AdditionalPrinterColumn(name = "Mode", jsonPath = ".status.mode")
@AdditionalPrinterColumn(
    name = "Nodes",
    jsonPath = ".status.desiredNodes",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Serving",
    jsonPath = ".status.readyNodes",
    type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
    name = "Updated",
    jsonPath = ".status.updatedNodes",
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
public final class NodeAgent extends CustomResource<NodeAgentSpec, NodeAgentStatus> {
  public static final String NAME = "cluster";

  public NodeAgentStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), NodeAgentStatus.EMPTY);
  }

  /** The status lags behind the spec while leaving Replace is not confirmed. */
  public NodeAgentSpec.Mode modeInForce() {
    return requireNonNullElse(statusOrEmpty().mode(), getSpec().mode());
  }
}
