package dev.portico.operator.addresspool.announcement;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.kube.client.ApiConnection;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import java.util.Optional;

/** Sets or withdraws the condition on a Service. */
final class AnnouncedCondition {
  private AnnouncedCondition() {}

  /**
   * A Service that has changed or gone since it was read is a conflict. Without the UID, the API
   * server would try to create a deleted one from this status, and call the write invalid.
   */
  static Service write(ApiConnection api, Service service, Optional<Condition> condition) {
    Service partial =
        new ServiceBuilder()
            .withNewMetadata()
            .withNamespace(service.getMetadata().getNamespace())
            .withName(service.getMetadata().getName())
            .withUid(service.getMetadata().getUid())
            .withResourceVersion(service.getMetadata().getResourceVersion())
            .endMetadata()
            .withNewStatus()
            .withConditions(condition.stream().toList())
            .endStatus()
            .build();
    return api.applyStatus(partial, AnnouncerReport.FIELD_MANAGER);
  }
}
