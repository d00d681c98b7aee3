package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.FieldsV1;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Checks one object's fields and types as strictly as the API server, and drops its nulls. */
final class SchemaCheck {
  private static final Set<Class<?>> WHOLE_NUMBERS =
      Set.of(int.class, Integer.class, long.class, Long.class);
  private static final Set<Class<?>> UNCHECKED = Set.of(Object.class, FieldsV1.class);

  private final ModelSchema schema;
  private final Consumer<FieldError> errors;
  private boolean usable = true;

  private SchemaCheck(ModelSchema schema, Consumer<FieldError> errors) {
    this.schema = schema;
    this.errors = errors;
  }

  /** Reports each error, and returns whether the object can still be planned. */
  static boolean passes(
      JsonNode object, JavaType type, ModelSchema schema, Consumer<FieldError> errors) {
    SchemaCheck check = new SchemaCheck(schema, errors);
    check.value(object, type, "");
    return check.usable;
  }

  private void value(JsonNode node, JavaType type, String path) {
    Class<?> raw = type.getRawClass();
    if (UNCHECKED.contains(raw)) {
      return;
    }
    if (type.isCollectionLikeType()) {
      if (expect(node.isArray(), node, path, "a list")) {
        for (int i = 0; i < node.size(); i++) {
          value(node.get(i), type.getContentType(), path + "[" + i + "]");
        }
      }
    } else if (raw == Quantity.class) {
      expect(node.isTextual() || node.isNumber(), node, path, "a quantity");
    } else if (raw == String.class || raw == IntOrString.class || type.isEnumType()) {
      text(node, type, path);
    } else if (raw.isPrimitive() || raw.getPackageName().equals("java.lang")) {
      number(node, raw, path);
    } else if (expect(node.isObject(), node, path, "a map")) {
      if (type.isMapLikeType()) {
        map((ObjectNode) node, type.getContentType(), path);
      } else {
        bean((ObjectNode) node, schema.of(type), path);
      }
    }
  }

  private void text(JsonNode node, JavaType type, String path) {
    if (!expect(node.isValueNode() && !node.isNull(), node, path, "text")) {
      return;
    }
    if (type.isEnumType()) {
      List<String> constants = schema.constants(type);
      if (!constants.contains(node.asText())) {
        refuse(FieldError.unknownValue(path, node.asText(), constants));
      }
    } else if (type.hasRawClass(IntOrString.class)) {
      expect(node.isTextual() || node.isInt(), node, path, "a name or a number");
    } else if (!node.isTextual()) {
      errors.accept(
          FieldError.invalid(
              path, "it is " + describe(node) + ", where text is expected", "Put it in quotes"));
    }
  }

  private void number(JsonNode node, Class<?> raw, String path) {
    boolean bool = raw == boolean.class || raw == Boolean.class;
    if (node.isTextual() && node.asText().matches(bool ? "true|false" : "\\d{1,9}")) {
      errors.accept(FieldError.invalid(path, "it is in quotes, and so text", "Remove them"));
    } else if (bool) {
      expect(node.isBoolean(), node, path, "true or false");
    } else if (WHOLE_NUMBERS.contains(raw)) {
      boolean fits =
          (raw == long.class || raw == Long.class)
              ? node.canConvertToLong()
              : node.canConvertToInt();
      expect(node.canConvertToExactIntegral() && fits, node, path, "a whole number");
    } else {
      expect(node.isNumber(), node, path, "a number");
    }
  }

  private void map(ObjectNode map, JavaType values, String path) {
    for (Map.Entry<String, JsonNode> entry : map.properties()) {
      if (entry.getValue().isNull()) {
        entry.setValue(map.textNode(""));
      }
      value(entry.getValue(), values, path + "[" + entry.getKey() + "]");
    }
  }

  private void bean(ObjectNode object, ModelSchema.Bean bean, String path) {
    object.removeNulls();

    for (String name : object.propertyStream().map(Map.Entry::getKey).toList()) {
      String child = FieldError.child(path, name);
      ModelSchema.Property property = bean.properties().get(name);
      if (property != null) {
        value(object.get(name), property.type(), child);
        property
            .refusal(object.get(name))
            .ifPresent(fault -> refuse(FieldError.invalid(child, "it " + fault, "Correct it")));
        continue;
      }
      Optional<String> meant = SpellingSuggestions.nearest(name, bean.properties().keySet());

      if (!child.matches("apiVersion|kind") && (!bean.open() || meant.isPresent())) {
        errors.accept(unknown(child, meant, bean));
        object.remove(name);
      }
    }
    bean.properties()
        .forEach(
            (name, property) -> {
              if (property.required() && !object.has(name)) {
                refuse(FieldError.missing(FieldError.child(path, name), "Add it"));
              }
            });
  }

  private static FieldError unknown(String path, Optional<String> meant, ModelSchema.Bean bean) {
    String otherwise =
        bean.properties().size() > 6
            ? "Check its spelling and its indentation"
            : "Check its indentation; here go " + String.join(", ", bean.properties().keySet());
    return new FieldError(
        Reason.UNKNOWN_FIELD,
        path,
        "there is no such field",
        meant.map(name -> "Write " + name).orElse(otherwise));
  }

  private boolean expect(boolean holds, JsonNode node, String path, String expected) {
    if (!holds) {
      refuse(FieldError.invalid(path, "it is " + describe(node), "Make it " + expected));
    }
    return holds;
  }

  private void refuse(FieldError error) {
    usable = false;
    errors.accept(error);
  }

  /** Names the type and never the value, which may be a secret. */
  private static String describe(JsonNode node) {
    return switch (node.getNodeType()) {
      case ARRAY -> "a list";
      case OBJECT -> "a map";
      case BOOLEAN -> "a boolean";
      case NUMBER -> "a number";
      case NULL -> "empty";
      default -> "text";
    };
  }
}
