package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A load balancer that a table is meant for. The hosts granted there are in its claims. */
@ApiType
public record Attachment(
    @Required @JsonPropertyDescription("The LoadBalancer's name.") String loadBalancer,
    @Required @JsonPropertyDescription("The LoadBalancerClass that it belongs to.")
        String loadBalancerClass,
    @JsonPropertyDescription(
            "The group that shares it, as namespace/name unless the class lists it.")
        @Nullable String group,
    @JsonPropertyDescription("The one table that it serves, as namespace/name.")
        @Nullable String dedicatedTo,
    @JsonPropertyDescription(
            "The listeners whose requests the rules take. Empty means http and https.")
        List<String> listeners) {

  public Attachment {
    listeners = EmptyDefaults.orEmpty(listeners);
  }

  /** To the listeners http and https. */
  public Attachment(
      String loadBalancer,
      String loadBalancerClass,
      @Nullable String group,
      @Nullable String dedicatedTo) {
    this(loadBalancer, loadBalancerClass, group, dedicatedTo, List.of());
  }

  public static Attachment shared(String loadBalancerClass) {
    return new Attachment(loadBalancerClass, loadBalancerClass, null, null);
  }

  /** What is alike for every table of the load balancer. */
  public Attachment withoutListeners() {
    return new Attachment(loadBalancer, loadBalancerClass, group, dedicatedTo);
  }
}
