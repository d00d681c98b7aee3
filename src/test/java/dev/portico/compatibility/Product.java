package dev.portico.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.MigrationReport;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.StatusReport;
import dev.portico.operator.apiservice.diagnosis.ApiServiceReason;
import dev.portico.problem.Reason;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The names in the compiled product and its CRDs, as the lines of names.txt. */
final class Product {
  private static final int UTF8_CONSTANT = 1;

  /** Where the compiler leaves room for a value in a concatenation. */
  private static final char GAP = '\u0001';

  private static final Map<String, Pattern> SHAPES =
      Map.of(
          "key", Pattern.compile("([-a-z]+\\.)?portico\\.dev/[-A-Za-z*]+"),
          "metric", Pattern.compile("portico\\.(?!dev$)[a-z]+(\\.[a-z]+)*"),
          "chain", Pattern.compile("PORTICO-[-A-Z]*"));

  /** Every piece of text in the classes. */
  final Set<String> texts = new HashSet<>();

  /** The names whose sort can be told from the product alone. */
  final Set<String> names = new TreeSet<>();

  Product() throws IOException, ReflectiveOperationException {
    try (Stream<Path> files = Files.walk(Path.of("target/classes/dev"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        read(Files.readAllBytes(file));
      }
    }
    SHAPES.forEach(
        (sort, shape) ->
            texts.stream()
                .filter(shape.asMatchPredicate())
                .forEach(text -> names.add(sort + " " + text)));
    CrdField.all().forEach(this::addValues);
    names.addAll(ReportShape.of("plan", PlanReport.class));
    names.addAll(ReportShape.of("explain", Explanation.class));
    names.addAll(ReportShape.of("status", StatusReport.class));
    names.addAll(ReportShape.of("migrate", MigrationReport.class));
  }

  private void read(byte[] bytes) throws ClassNotFoundException {
    ClassReader reader = new ClassReader(bytes);
    for (int i = 1; i < reader.getItemCount(); i++) {
      int at = reader.getItem(i);
      if (at > 0 && reader.readByte(at - 1) == UTF8_CONSTANT) {
        texts.add(new String(bytes, at + 2, reader.readUnsignedShort(at), UTF_8).replace(GAP, '*'));
      }
    }
    String name = reader.getClassName().replace('/', '.');
    if (name.matches(".*(Reason|Command)")) {
      Class<?> type = Class.forName(name, false, getClass().getClassLoader());
      Optional.ofNullable(type.getAnnotation(Command.class))
          .ifPresent(command -> addFlags(command.name(), type));
      Stream.ofNullable(type.getEnumConstants()).flatMap(Arrays::stream).forEach(this::addReason);
    }
  }

  private void addReason(Object constant) {
    if (constant instanceof Reason cause) {
      names.add(
          "reason "
              + (cause.conditionType().isEmpty() ? "Event" : cause.conditionType())
              + " "
              + cause.code());
    } else if (constant instanceof ApiServiceReason reason) {
      names.add("reason APIService " + reason.code());
    }
  }

  private void addFlags(String command, Class<?> type) {
    names.add("command " + command);
    Stream.<AnnotatedElement[]>of(type.getDeclaredFields(), type.getDeclaredMethods())
        .flatMap(Arrays::stream)
        .flatMap(member -> Stream.ofNullable(member.getAnnotation(Option.class)))
        .flatMap(option -> Arrays.stream(option.names()))
        .forEach(flag -> names.add("flag " + command + " " + flag));
    for (Field field : type.getDeclaredFields()) {
      if (field.isAnnotationPresent(Mixin.class)) {
        addFlags(command, field.getType());
      }
    }
  }

  private void addValues(CrdField field) {
    field
        .schema()
        .path("enum")
        .forEach(value -> names.add("value " + field + " " + value.asText()));
    if (field.schema().path("default").isValueNode()) {
      names.add("default " + field + " " + field.schema().get("default").asText());
    }
  }
}
