package dev.portico.operator.ingress.translate;

import dev.portico.api.LoadBalancerClass;
import dev.portico.problem.Problem;

/** Whether an Ingress is Portico's. */
public sealed interface IngressOwnership {
  /** It is another controller's, or nobody's. Whatever Portico made for it goes. */
  record Foreign() implements IngressOwnership {}

  /** The adopted class goes into {@link dev.portico.api.StoredNames#ADOPTED_ANNOTATION}. */
  record Ours(String adoptedClass, LoadBalancerClass loadBalancerClass)
      implements IngressOwnership {}

  /** It is Portico's, but its class cannot be used. What is being served stays as it is. */
  record Frozen(String adoptedClass, Problem problem) implements IngressOwnership {}

  /** ingress-gce has taken it on as well, so it is not written to. */
  record Contested(Problem problem) implements IngressOwnership {}
}
