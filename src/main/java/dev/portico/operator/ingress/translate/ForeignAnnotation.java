package dev.portico.operator.ingress.translate;

import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.problem.ObjectField;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * An annotation that was written for another controller.
 *
 * @param object the Ingress, or the Service of one of its backends
 * @param own what the Ingress asks for in Portico's own terms
 */
record ForeignAnnotation(HasMetadata object, String key, Ingress ingress, RouteSettings own) {
  private static final Set<String> OFF = Set.of("", "false", "f", "0", "off", "none");

  ObjectField field() {
    return ObjectField.annotation(object, key);
  }

  String value() {
    return valueOf(key);
  }

  /** Another annotation of the same controller on the same object, in lower case, or empty. */
  String companion(String name) {
    return valueOf(key.substring(0, key.indexOf('/') + 1) + name).toLowerCase(Locale.ROOT);
  }

  boolean isOff() {
    return OFF.contains(value().toLowerCase(Locale.ROOT));
  }

  /** Whether that companion is there and turns the whole feature off. */
  boolean isTurnedOffBy(String name) {
    return !companion(name).isEmpty() && OFF.contains(companion(name));
  }

  /** The value as a list, in lower case. */
  List<String> words() {
    return Arrays.stream(value().toLowerCase(Locale.ROOT).split("[,\\s]+"))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  boolean lists(String... any) {
    return Arrays.stream(any).anyMatch(words()::contains);
  }

  /** cert-manager's solver Ingress lists the whole internet, which needs no enforcing. */
  boolean allowsEveryone() {
    return Cidr.holdEveryAddress(ranges());
  }

  boolean equalsSourceRanges() {
    return !ranges().isEmpty() && ranges().equals(own.sourceRanges());
  }

  private List<Cidr> ranges() {
    return AnnotationValues.ranges(value()).ifValid().orElse(List.of());
  }

  private String valueOf(String name) {
    return object.getMetadata().getAnnotations().getOrDefault(name, "").strip();
  }
}
