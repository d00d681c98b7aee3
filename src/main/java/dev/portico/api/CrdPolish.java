package dev.portico.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crdv2.generator.CRDPostProcessor;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinitionSpec;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinitionVersion;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import java.util.Comparator;
import java.util.List;

/** Adds at build time what the CRD generator leaves out. */
public final class CrdPolish implements CRDPostProcessor {
  /** The generator sorts columns by path. Those not listed here come first. */
  private static final List<String> COLUMN_ORDER =
      List.of("Address", "Ready", "Reason", "Message", "Age");

  @Override
  public HasMetadata process(HasMetadata crd, String crdSpecVersion) {
    CustomResourceDefinitionSpec spec = ((CustomResourceDefinition) crd).getSpec();
    String kind = spec.getNames().getKind();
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

  private static JSONSchemaProps property(JSONSchemaProps schema, String name) {
    return requireNonNull(schema.getProperties().get(name), name);
  }

  private static String description(String className) {
    try {
      return Class.forName(CrdPolish.class.getPackageName() + "." + className)
          .getAnnotation(JsonClassDescription.class)
          .value();
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("A kind's spec and status are named after it", e);
    }
  }
}
