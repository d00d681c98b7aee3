package dev.portico.cli.manifest;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.NodeAgent;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.GRPCAction;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.HTTPHeader;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.TCPSocketAction;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressRuleValue;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassParametersReference;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassSpec;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The fields of the API's types, as their Java models declare them. */
final class ModelSchema {
  /** The required fields that Portico reads. fabric8's models do not mark them. */
  private static final Map<Class<?>, Set<String>> REQUIRED =
      Map.ofEntries(
          Map.entry(Ingress.class, Set.of("spec")),
          Map.entry(HTTPIngressRuleValue.class, Set.of("paths")),
          Map.entry(HTTPIngressPath.class, Set.of("backend")),
          Map.entry(IngressServiceBackend.class, Set.of("name", "port")),
          Map.entry(IngressClass.class, Set.of("spec")),
          Map.entry(IngressClassSpec.class, Set.of("controller")),
          Map.entry(IngressClassParametersReference.class, Set.of("kind", "name")),
          Map.entry(LoadBalancerClass.class, Set.of("spec")),
          Map.entry(AddressPool.class, Set.of("spec")),
          Map.entry(NodeAgent.class, Set.of("spec")),
          Map.entry(Service.class, Set.of("spec")),
          Map.entry(ServicePort.class, Set.of("port")),
          Map.entry(ContainerPort.class, Set.of("containerPort")),
          Map.entry(HTTPGetAction.class, Set.of("port")),
          Map.entry(TCPSocketAction.class, Set.of("port")),
          Map.entry(GRPCAction.class, Set.of("port")),
          Map.entry(HTTPHeader.class, Set.of("name", "value")));

  private final ObjectMapper json;
  private final Map<JavaType, Bean> beans = new ConcurrentHashMap<>();

  /**
   * A type with named fields.
   *
   * @param open whether it keeps unknown fields, which the operator reports itself
   */
  record Bean(Map<String, Property> properties, boolean open) {}

  record Property(JavaType type, boolean required, Optional<AnnotatedElement> constraints) {
    /** Why the definition's bounds or pattern refuse the value. */
    Optional<String> refusal(JsonNode value) {
      if (!value.isNumber()) {
        return constraint(Pattern.class)
            .filter(form -> value.isTextual() && !value.asText().matches(form.value()))
            .map(form -> "does not match " + form.value());
      }
      Optional<Min> min = constraint(Min.class).filter(bound -> value.asDouble() < bound.value());
      Optional<Max> max = constraint(Max.class).filter(bound -> value.asDouble() > bound.value());
      return min.map(bound -> "is below " + (long) bound.value())
          .or(() -> max.map(bound -> "is above " + (long) bound.value()));
    }

    private <A extends Annotation> Optional<A> constraint(Class<A> annotation) {
      return constraints.map(element -> element.getAnnotation(annotation));
    }
  }

  ModelSchema(ObjectMapper json) {
    this.json = json;
  }

  Bean of(JavaType type) {
    return beans.computeIfAbsent(type, this::describe);
  }

  List<String> constants(JavaType enumType) {
    return Arrays.stream(enumType.getRawClass().getEnumConstants())
        .map(constant -> json.valueToTree(constant).asText())
        .toList();
  }

  private Bean describe(JavaType type) {
    Class<?> raw = type.getRawClass();
    Map<String, AnnotatedElement> components =
        Arrays.stream(raw.getDeclaredFields())
            .filter(unused -> raw.isRecord())
            .collect(Collectors.toMap(field -> field.getName(), field -> field));
    Map<String, Property> properties = new TreeMap<>();
    for (BeanPropertyDefinition each :
        json.getDeserializationConfig().introspect(type).findProperties()) {
      Optional<AnnotatedElement> component =
          Optional.ofNullable(components.get(each.getInternalName()));
      boolean required =
          REQUIRED.getOrDefault(raw, Set.of()).contains(each.getName())
              || component.filter(field -> field.isAnnotationPresent(Required.class)).isPresent();
      if (each.couldDeserialize()) {
        properties.put(each.getName(), new Property(each.getPrimaryType(), required, component));
      }
    }
    return new Bean(
        properties,
        components.values().stream()
            .anyMatch(field -> field.isAnnotationPresent(JsonAnySetter.class)));
  }
}
