package dev.portico.ingress.translate;

import dev.portico.api.ObjectKey;
import dev.portico.gke.Edits;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Optional;
import java.util.Set;

/** What an Ingress that ingress-gce claims needs in order to move over. */
final class Handover {
  private static final String FINALIZER = "networking.gke.io/ingress-finalizer";
  private static final Set<String> CLASSES =
      Set.of("gce", "gce-internal", "gce-regional-external", "gce-multi-cluster");

  private Handover() {}

  static Optional<String> finalizer(Ingress ingress) {
    return ingress.getFinalizers().stream().filter(name -> name.startsWith(FINALIZER)).findFirst();
  }

  /** ingress-gce goes by the annotation, and without one takes whatever names no class at all. */
  static boolean isClaimed(Ingress ingress) {
    String annotated =
        ingress.getMetadata().getAnnotations().getOrDefault(ClassSelection.CLASS_ANNOTATION, "");
    return annotated.isEmpty()
        ? ingress.getSpec().getIngressClassName() == null
        : CLASSES.contains(annotated);
  }

  /** The edit that makes ingress-gce let go. */
  static String remedy(Ingress ingress, String ingressClass) {
    ObjectKey key = ObjectKey.of(ingress);
    if (isClaimed(ingress)) {
      return Edits.run(
          "patch ingress",
          key,
          "--type merge --patch",
          "{\"metadata\":{\"annotations\":{\""
              + ClassSelection.CLASS_ANNOTATION
              + "\":null}},\"spec\":{\"ingressClassName\":\""
              + ingressClass
              + "\"}}");
    }
    String finalizer = finalizer(ingress).orElseThrow();
    String path = "/metadata/finalizers/" + ingress.getFinalizers().indexOf(finalizer);
    return "It lets go once it has deleted its load balancer. Does it no longer run here? "
        + Edits.run(
            "patch ingress",
            key,
            "--type json --patch",
            "[{\"op\":\"test\",\"path\":\""
                + path
                + "\",\"value\":\""
                + finalizer
                + "\"},{\"op\":\"remove\",\"path\":\""
                + path
                + "\"}]");
  }
}
