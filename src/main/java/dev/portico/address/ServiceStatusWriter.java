package dev.portico.address;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.address.plan.AddressPlan;
import dev.portico.address.plan.IpAddress;
import dev.portico.api.AddressPoolNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;

/** Writes a Service's addresses and Portico's condition in one step, and touches nothing else. */
final class ServiceStatusWriter {
  private static final PatchContext STRATEGIC =
      new PatchContext.Builder()
          .withPatchType(PatchType.STRATEGIC_MERGE)
          .withFieldManager(AddressPoolNames.FIELD_MANAGER)
          .build();

  private final ApiConnection api;
  private final Watches watches;

  ServiceStatusWriter(ApiConnection api, Watches watches) {
    this.api = api;
    this.watches = watches;
  }

  void write(AddressPlan.ServiceUpdate update) {
    Service service = update.service();
    ObjectNode patch = api.json().createObjectNode();
    patch
        .withObjectProperty("metadata")
        .put("resourceVersion", service.getMetadata().getResourceVersion());
    ObjectNode status = patch.withObjectProperty("status");
    ArrayNode conditions = status.putArray("conditions");
    if (update.condition().isPresent()) {
      conditions.add(api.json().<JsonNode>valueToTree(update.condition().get()));
    } else {
      conditions
          .addObject()
          .put("type", AddressPoolNames.ASSIGNED_CONDITION)
          .put("$patch", "delete");
    }
    if (update.addresses().isPresent()) {
      ArrayNode ingress = status.putObject("loadBalancer").putArray("ingress");
      for (IpAddress address : update.addresses().get()) {
        ingress.addObject().put("ip", address.toString()).put("ipMode", "VIP");
      }
    }
    watches.remember(
        api.client().resource(service).subresource("status").patch(STRATEGIC, patch.toString()));
  }
}
