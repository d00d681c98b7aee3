package dev.portico.cli.plan;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Puts every Ingress of a store under one provider. */
public final class SimulatedClasses {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String NAME = "stand-in";
  private static final String GCP =
      """
      "project": "stand-in", "cluster": "stand-in", "nodeTags": ["stand-in"],
      "addresses": [{"name": "*", "namespaces": ["*"]}],
      "certificates": [{"name": "*", "namespaces": ["*"]}]
      """;
  private static final String INTERNAL =
      """
      , "scheme": "RegionalInternal", "region": "stand-in", "subnetwork": "stand-in",
      "proxyOnlyRanges": ["192.0.2.0/24"]
      """;

  private SimulatedClasses() {}

  /**
   * An Ingress keeps its class if that is of the provider. Any other Ingress gets the provider's
   * first class, or a placeholder if there is none.
   */
  public static void assign(ObjectStore cluster, ProviderKind provider) {
    cluster.all(LoadBalancerClass.class).stream()
        .filter(each -> ProviderKind.of(each) != provider)
        .forEach(each -> cluster.drop(LoadBalancerClass.class, ObjectKey.of(each)));
    Optional<LoadBalancerClass> given = cluster.all(LoadBalancerClass.class).stream().findFirst();
    Map<Boolean, LoadBalancerClass> placeholders = new HashMap<>();
    for (Ingress ingress : cluster.all(Ingress.class)) {
      ingress.getMetadata().setFinalizers(new ArrayList<>());
      IngressOwnership ownership = IngressAdoption.of(ingress, cluster);
      if (ownership instanceof IngressOwnership.Ours
          || ownership instanceof IngressOwnership.SideBySide) {
        continue;
      }
      boolean internal =
          provider == ProviderKind.GCP
              && ClassSelection.className(ingress).equals(Optional.of("gce-internal"));
      LoadBalancerClass parameters =
          given.orElseGet(
              () ->
                  placeholders.computeIfAbsent(
                      internal, unused -> placeholder(provider, internal)));
      IngressClass ingressClass = ingressClass(parameters.getMetadata().getName());
      cluster.store(parameters);
      cluster.store(ingressClass);
      ingress.getMetadata().getAnnotations().remove(ClassSelection.CLASS_ANNOTATION);
      ingress.getSpec().setIngressClassName(ingressClass.getMetadata().getName());
    }
  }

  private static LoadBalancerClass placeholder(ProviderKind provider, boolean internal) {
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
        .withController(StoredNames.INGRESS_CONTROLLER)
        .withNewParameters()
        .withApiGroup(StoredNames.GROUP)
        .withKind(LoadBalancerClass.KIND)
        .withName(parameters)
        .endParameters()
        .endSpec()
        .build();
  }
}
