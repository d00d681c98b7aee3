package dev.portico.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crdv2.generator.CRDPostProcessor;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinitionSpec;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinitionVersion;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaPropsBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Adds at build time what the CRD generator leaves out. */
public final class CrdCustomizer implements CRDPostProcessor {
  /** The generator sorts columns by path. Those not listed here come first. */
  private static final List<String> COLUMN_ORDER =
      List.of("Address", "Ready", "Reason", "Message", "Age");

  private static final Set<String> GKE_KINDS =
      Set.of("BackendConfig", "FrontendConfig", "ManagedCertificate");

  @Override
  public HasMetadata process(HasMetadata crd, String crdSpecVersion) {
    CustomResourceDefinitionSpec spec = ((CustomResourceDefinition) crd).getSpec();
    String kind = spec.getNames().getKind();
    if (GKE_KINDS.contains(kind)) {
      polishGke(spec, kind);
      return crd;
    }
    if (!spec.getGroup().equals(StoredNames.GROUP)) {
      return crd;
    }
    for (CustomResourceDefinitionVersion version : spec.getVersions()) {
      version
          .getAdditionalPrinterColumns()
          .sort(Comparator.comparingInt(column -> COLUMN_ORDER.indexOf(column.getName())));
      JSONSchemaProps root = version.getSchema().getOpenAPIV3Schema();
      root.setDescription(description(kind));
      property(root, "spec").setDescription(description(kind + "Spec"));
      property(root, "status").setDescription(description(kind + "Status"));
      JSONSchemaProps conditions = property(property(root, "status"), "conditions");
      conditions.setXKubernetesListType("map");
      conditions.setXKubernetesListMapKeys(List.of("type"));
    }
    return crd;
  }

  /**
   * Accepts what GKE's definitions do: a manifest exported with its status, and the older version.
   */
  private static void polishGke(CustomResourceDefinitionSpec spec, String kind) {
    CustomResourceDefinitionVersion version = spec.getVersions().get(0);
    JSONSchemaProps root = version.getSchema().getOpenAPIV3Schema();
    root.setDescription(description("gke." + kind));
    JSONSchemaProps specSchema = property(root, "spec");
    specSchema.setDescription(description("gke." + kind + "Spec"));
    specSchema.getProperties().remove("unknown");
    specSchema.setXKubernetesPreserveUnknownFields(null);
    root.getProperties()
        .put(
            "status",
            new JSONSchemaPropsBuilder()
                .withType("object")
                .withDescription("Portico neither reads nor writes it.")
                .withXKubernetesPreserveUnknownFields(true)
                .build());
    version.setSubresources(null);
    if (kind.equals("BackendConfig")) {
      spec.setVersions(
          List.of(version, version.edit().withName("v1beta1").withStorage(false).build()));
    }
  }

  private static JSONSchemaProps property(JSONSchemaProps schema, String name) {
    return requireNonNull(schema.getProperties().get(name), name);
  }

  private static String description(String className) {
    try {
      return Class.forName(CrdCustomizer.class.getPackageName() + "." + className)
          .getAnnotation(JsonClassDescription.class)
          .value();
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("A kind's spec and status are named after it", e);
    }
  }
}
