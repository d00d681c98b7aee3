package dev.portico.offline;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.ingress.translate.Adoption;
import dev.portico.ingress.translate.ClassSelection;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Puts every Ingress of a store under one provider. */
public final class StandInClasses {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String NAME = "stand-in";
  private static final String GCP =
      "\"project\": \"stand-in\", \"cluster\": \"stand-in\", \"nodeTags\": [\"stand-in\"]";
  private static final String INTERNAL =
      """
      , "scheme": "RegionalInternal", "region": "stand-in", "subnetwork": "stand-in",
      "proxyOnlyRanges": ["192.0.2.0/24"]
      """;

  private StandInClasses() {}

  /** An Ingress keeps a class of that provider. Any other gets the first one, or a stand-in. */
  public static void assign(ObjectStore cluster, ProviderKind provider) {
    cluster.all(LoadBalancerClass.class).stream()
        .filter(each -> ProviderKind.of(each) != provider)
        .forEach(each -> cluster.drop(LoadBalancerClass.class, ObjectKey.of(each)));
    Optional<LoadBalancerClass> given = cluster.all(LoadBalancerClass.class).stream().findFirst();
    Map<Boolean, LoadBalancerClass> standIns = new HashMap<>();
    for (Ingress ingress : cluster.all(Ingress.class)) {
      ingress.getMetadata().setFinalizers(new ArrayList<>());
      if (ClassSelection.of(ingress, cluster) instanceof Adoption.Ours) {
        continue;
      }
      boolean internal =
          provider == ProviderKind.GCP
              && ClassSelection.className(ingress).equals(Optional.of("gce-internal"));
      LoadBalancerClass parameters =
          given.orElseGet(
              () -> standIns.computeIfAbsent(internal, unused -> standIn(provider, internal)));
      IngressClass ingressClass = ingressClass(parameters.getMetadata().getName());
      cluster.store(parameters);
      cluster.store(ingressClass);
      ingress.getMetadata().getAnnotations().remove(ClassSelection.CLASS_ANNOTATION);
      ingress.getSpec().setIngressClassName(ingressClass.getMetadata().getName());
    }
  }

  private static LoadBalancerClass standIn(ProviderKind provider, boolean internal) {
    String settings = provider == ProviderKind.HAPROXY ? "" : GCP + (internal ? INTERNAL : "");
    try {
      return JSON.readValue(
          "{\"metadata\": {\"name\": \"%s\"}, \"spec\": {\"%s\": {%s}}}"
              .formatted(internal ? NAME + "-internal" : NAME, provider, settings),
          LoadBalancerClass.class);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("The text is fixed", e);
    }
  }

  private static IngressClass ingressClass(String parameters) {
    return new IngressClassBuilder()
        .withNewMetadata()
        .withName(parameters + "." + NAME)
        .endMetadata()
        .withNewSpec()
        .withController(Names.INGRESS_CONTROLLER)
        .withNewParameters()
        .withApiGroup(Names.GROUP)
        .withKind(LoadBalancerClass.KIND)
        .withName(parameters)
        .endParameters()
        .endSpec()
        .build();
  }
}
