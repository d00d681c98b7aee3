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

  /**
   * It is another controller's, and is served beside that without being written to.
   *
   * @param foreignClass goes on its table, in the form of an adopted class
   * @param serving how it is served: {@link Ours} or {@link Frozen}
   */
  record SideBySide(String foreignClass, IngressOwnership serving) implements IngressOwnership {}

  /** ingress-gce has taken it on as well, so it is not written to. */
  record Contested(Problem problem) implements IngressOwnership {}
}
