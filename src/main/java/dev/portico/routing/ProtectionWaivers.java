package dev.portico.routing;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;

/** Access control that is asked for and not enforced: an error, unless the class waives it. */
public final class ProtectionWaivers {
  private ProtectionWaivers() {}

  public static boolean cover(String key, LoadBalancerClassSpec classSpec) {
    return classSpec.waivedProtections().stream()
        .anyMatch(
            waiver ->
                waiver.endsWith("*")
                    ? key.startsWith(waiver.substring(0, waiver.length() - 1))
                    : key.equals(waiver));
  }

  /** The key is what the class would list in spec.waivedProtections. */
  public static Problem judge(
      Reason reason,
      ObjectField field,
      String key,
      String fault,
      String remedy,
      LoadBalancerClassSpec classSpec) {
    return cover(key, classSpec)
        ? Reason.PROTECTION_WAIVED.at(
            field, fault + ", and the class serves its routes unprotected", remedy)
        : reason.at(
            field,
            fault + ", so its routes answer 503",
            remedy
                + ", or ask for `waivedProtections: ["
                + key
                + "]` in the spec of the LoadBalancerClass"
                + (key.endsWith("-snippet") && classSpec.ingressNginx() != null
                    ? ", which turns that annotation off for every Ingress of the class"
                    : ""));
  }
}
