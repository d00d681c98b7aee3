package dev.portico.ingress.translate;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.Problem;

/** Whether an Ingress is Portico's. */
public sealed interface Adoption {
  /** It is another controller's, or nobody's. Whatever Portico made for it goes. */
  record Foreign() implements Adoption {}

  /** The mark goes into {@link Names#ADOPTED_ANNOTATION}. */
  record Ours(String mark, LoadBalancerClass loadBalancerClass) implements Adoption {}

  /** It is Portico's, but its class cannot be used. What is being served stays as it is. */
  record Frozen(String mark, Problem problem) implements Adoption {}

  /** ingress-gce has taken it on as well, so it is not written to. */
  record Contested(Problem problem) implements Adoption {}
}
