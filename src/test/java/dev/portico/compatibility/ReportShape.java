package dev.portico.compatibility;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.cli.render.StructuredRenderer;
import dev.portico.cli.report.CommandReport;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a command's JSON, as the lines of names.txt. They are read from printed samples, so
 * a change to the printer shows as well as one to the records.
 */
final class ReportShape {
  private static final String TEXT = "sample";
  private static final Map<Class<?>, Object> SCALARS =
      Map.of(
          String.class,
          TEXT,
          int.class,
          1,
          Integer.class,
          1,
          long.class,
          1L,
          Long.class,
          1L,
          boolean.class,
          true,
          Boolean.class,
          true,
          JsonNode.class,
          new ObjectMapper().createObjectNode());

  /** More than any enum in a report has constants. */
  private static final int SAMPLES = 32;

  private final Map<String, Set<String>> types = new TreeMap<>();
  private final Set<String> lines = new TreeSet<>();

  private ReportShape() {}

  static Set<String> of(String command, Class<? extends CommandReport> type)
      throws IOException, ReflectiveOperationException {
    ReportShape shape = new ReportShape();
    for (int choice = 0; choice < SAMPLES; choice++) {
      shape.read(command, sample(type, choice, field -> false));
    }
    // The fields inside a record show as null only while that record is there.
    shape.read(command, sample(type, 0, field -> !field.getType().isRecord()));
    shape.read(command, sample(type, 0, field -> true));
    shape.types.forEach(
        (path, seen) -> shape.lines.add("json " + path + " " + String.join("|", seen)));
    return shape.lines;
  }

  private void read(String command, Object report) throws IOException {
    add(command, new ObjectMapper().readTree(StructuredRenderer.json((CommandReport) report)));
  }

  private void add(String path, JsonNode node) {
    types
        .computeIfAbsent(path, key -> new TreeSet<>())
        .add(node.getNodeType().name().toLowerCase(Locale.ROOT));
    if (node.isTextual() && !node.asText().equals(TEXT)) {
      lines.add("json " + path + " " + node);
    } else if (node.isArray()) {
      node.forEach(item -> add(path + ".*", item));
    } else {
      node.forEachEntry((name, value) -> add(path + "." + name, value));
    }
  }

  /**
   * Fills in every field, with one item in each list.
   *
   * @param choice which constant of each enum to take
   * @param leftNull which of the nullable fields to leave null
   */
  private static Object sample(Type type, int choice, Predicate<RecordComponent> leftNull)
      throws ReflectiveOperationException {
    if (type instanceof ParameterizedType list && list.getRawType() == List.class) {
      return List.of(sample(list.getActualTypeArguments()[0], choice, leftNull));
    }
    if (SCALARS.containsKey(type)) {
      return SCALARS.get(type);
    }
    if (type instanceof Class<?> choices && choices.isEnum()) {
      return choices.getEnumConstants()[choice % choices.getEnumConstants().length];
    }
    if (!(type instanceof Class<?> record && record.isRecord())) {
      throw new IllegalArgumentException("Teach ReportShape to make a sample of " + type);
    }
    RecordComponent[] fields = record.getRecordComponents();
    Object[] values = new Object[fields.length];
    for (int i = 0; i < fields.length; i++) {
      if (!fields[i].getAnnotatedType().isAnnotationPresent(Nullable.class)
          || !leftNull.test(fields[i])) {
        values[i] = sample(fields[i].getGenericType(), choice, leftNull);
      }
    }
    Constructor<?> constructor =
        record.getConstructor(
            Arrays.stream(fields).map(RecordComponent::getType).toArray(Class<?>[]::new));
    return constructor.newInstance(values);
  }
}
