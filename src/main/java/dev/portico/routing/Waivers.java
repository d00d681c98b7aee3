package dev.portico.routing;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.Problem;
import dev.portico.api.Reason;

/** Access control that is asked for and not enforced: an error, unless the class waives it. */
public final class Waivers {
  private Waivers() {}

  public static boolean cover(String key, LoadBalancerClassSpec rules) {
    return rules.waivedProtections().stream()
        .anyMatch(
            waiver ->
                waiver.endsWith("*")
                    ? key.startsWith(waiver.substring(0, waiver.length() - 1))
                    : key.equals(waiver));
  }

  /** The key is what the class would list in spec.waivedProtections. */
  public static Problem judge(
      Reason reason,
      Field field,
      String key,
      String fault,
      String remedy,
      LoadBalancerClassSpec rules) {
    return cover(key, rules)
        ? Reason.PROTECTION_WAIVED.at(
            field, fault + ", and the class serves its routes unprotected", remedy)
        : reason.at(
            field,
            fault + ", so its routes answer 503",
            remedy + ", or ask for " + key + " in spec.waivedProtections of the LoadBalancerClass");
  }
}
