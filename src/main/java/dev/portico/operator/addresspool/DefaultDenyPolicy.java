package dev.portico.operator.addresspool;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.Conditions;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicy;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicyBuilder;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The API server skips the admission policy that reads pools while there are no pools. So this
 * second policy refuses every new external IP, until a condition in its status says that a pool
 * allows them.
 */
@Singleton
final class DefaultDenyPolicy {
  final WatchCache<ValidatingAdmissionPolicy> cache;

  private final ApiConnection api;
  private final Watches watches;

  DefaultDenyPolicy(ApiConnection api, Watches watches) {
    this.api = api;
    this.watches = watches;
    cache =
        watches.add(
            WatchSpec.of(ValidatingAdmissionPolicy.class)
                .named(AddressPoolNames.DEFAULT_DENY_POLICY)
                .ifInstalled());
  }

  /** The policy, if it is installed and its condition has the other value. */
  Optional<ValidatingAdmissionPolicy> ifOutdated(boolean poolsAllow) {
    return cache
        .get(AddressPoolNames.DEFAULT_DENY_POLICY)
        .filter(policy -> saysPoolsAllow(policy) != poolsAllow);
  }

  void write(ValidatingAdmissionPolicy policy, boolean poolsAllow, Instant now) {
    Condition condition =
        new ConditionBuilder()
            .withType(AddressPoolNames.POOLS_ALLOW_CONDITION)
            .withStatus(poolsAllow ? "True" : "False")
            .withReason(poolsAllow ? "PoolFound" : "NoPool")
            .withMessage((poolsAllow ? "An" : "No") + " AddressPool allows external IPs.")
            .withLastTransitionTime(Conditions.timestamp(now))
            .build();
    ValidatingAdmissionPolicy partial =
        new ValidatingAdmissionPolicyBuilder()
            .withNewMetadata()
            .withName(policy.getMetadata().getName())
            .withUid(policy.getMetadata().getUid())
            .withResourceVersion(policy.getMetadata().getResourceVersion())
            .endMetadata()
            .withNewStatus()
            .withConditions(condition)
            .endStatus()
            .build();
    watches.remember(api.applyStatus(partial, AddressPoolNames.FIELD_MANAGER));
  }

  private static boolean saysPoolsAllow(ValidatingAdmissionPolicy policy) {
    return Stream.ofNullable(policy.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .anyMatch(
            each ->
                AddressPoolNames.POOLS_ALLOW_CONDITION.equals(each.getType())
                    && "True".equals(each.getStatus()));
  }
}
