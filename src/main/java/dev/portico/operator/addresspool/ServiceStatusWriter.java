package dev.portico.operator.addresspool;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.AddressPoolNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.Watches;
import dev.portico.net.IpAddress;
import dev.portico.operator.addresspool.allocation.AllocationPlan;
import dev.portico.operator.addresspool.allocation.AssignmentRecord;
import dev.portico.problem.ConditionTypes;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;

/**
 * Writes a Service's addresses, their record and Portico's condition in one step, and touches
 * nothing else. The status subresource takes annotations too.
 */
record ServiceStatusWriter(ApiConnection api, Watches watches) {
  private static final PatchContext STRATEGIC =
      new PatchContext.Builder()
          .withPatchType(PatchType.STRATEGIC_MERGE)
          .withFieldManager(AddressPoolNames.FIELD_MANAGER)
          .build();

  void write(AllocationPlan.ServiceUpdate update) {
    Service service = update.service();
    ObjectNode patch = api.json().createObjectNode();
    patch
        .withObjectProperty("metadata")
        .put("resourceVersion", service.getMetadata().getResourceVersion())
        .putObject("annotations")
        .put(
            AddressPoolNames.ASSIGNMENT_ANNOTATION,
            update.record().map(AssignmentRecord::text).orElse(null));
    ObjectNode status = patch.withObjectProperty("status");
    ArrayNode conditions = status.putArray("conditions");
    if (update.condition().isPresent()) {
      conditions.add(api.json().<JsonNode>valueToTree(update.condition().get()));
    } else {
      conditions.addObject().put("type", ConditionTypes.ADDRESS_ASSIGNED).put("$patch", "delete");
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
