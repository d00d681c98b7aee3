package dev.portico.operator.ingress.translate;

import io.fabric8.kubernetes.api.model.Service;
import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One row of {@link AnnotationTable}: what becomes of the routes when Portico meets an annotation
 * that it cannot honour.
 *
 * @param purpose what the annotation does in its own controller, to follow "it" in a message
 * @param harmless whether the annotation, as it is set, asks for nothing more than Portico does
 * @param affects whether it bears on one route
 * @param remedy empty where Portico has nothing in its place
 */
record AnnotationRule(
    Effect effect,
    String purpose,
    Pattern keys,
    ReadFrom readFrom,
    Predicate<ForeignAnnotation> harmless,
    BiPredicate<ForeignAnnotation, IngressPath> affects,
    String remedy) {

  enum Effect {
    /** Access control for the whole host: every Ingress's routes for it answer 503. */
    PROTECTS_HOST,
    /** Access control for the routes, which answer 503. */
    PROTECTS_PATH,
    /** Plain HTTP is redirected, as by Portico's own annotation. */
    REDIRECTS_TO_HTTPS,
    /** Plain HTTP is refused. */
    REQUIRES_HTTPS,
    /** The Ingress only adds to another, so it gets no route and no host. */
    CANARY,
    /** The route is for some requests only. It answers 503 unless another rule has its paths. */
    CONDITION,
    /** The path is a regular expression, and what it lies under answers 503. */
    PATTERN,
    /** The route would reach the wrong place, or reach it in the wrong way, so it answers 503. */
    CHANGES_DESTINATION,
    /** The path / alone answers 503. */
    REDIRECTS_ROOT,
    /** The routes are served, but not the further hosts. */
    ADDS_HOSTS;

    /** Whether it is judged for each route, also when it is on the Ingress. */
    boolean dependsOnRoute() {
      return this == CONDITION || this == PATTERN || this == CHANGES_DESTINATION;
    }
  }

  /** Where the annotation's own controller looks for it. */
  enum ReadFrom {
    INGRESS,
    SERVICE,
    BOTH
  }

  /** In a key, * stands for any text and ? for one character. */
  static AnnotationRule of(Effect effect, String purpose, String... keys) {
    String pattern =
        Arrays.stream(keys)
            .map(key -> key.replace(".", "\\.").replace("*", ".*").replace("?", "."))
            .collect(Collectors.joining("|"));
    return new AnnotationRule(
        effect,
        purpose,
        Pattern.compile(pattern, Pattern.CASE_INSENSITIVE),
        ReadFrom.INGRESS,
        ForeignAnnotation::isOff,
        (annotation, route) -> true,
        "");
  }

  AnnotationRule on(ReadFrom place) {
    return new AnnotationRule(effect, purpose, keys, place, harmless, affects, remedy);
  }

  AnnotationRule unless(Predicate<ForeignAnnotation> also) {
    return new AnnotationRule(effect, purpose, keys, readFrom, harmless.or(also), affects, remedy);
  }

  /** For an annotation whose very point is a value such as "false". */
  AnnotationRule onlyIf(Predicate<ForeignAnnotation> set) {
    return new AnnotationRule(effect, purpose, keys, readFrom, set.negate(), affects, remedy);
  }

  AnnotationRule where(BiPredicate<ForeignAnnotation, IngressPath> routes) {
    return new AnnotationRule(effect, purpose, keys, readFrom, harmless, routes, remedy);
  }

  AnnotationRule remedy(String text) {
    return new AnnotationRule(effect, purpose, keys, readFrom, harmless, affects, text);
  }

  boolean covers(ForeignAnnotation annotation) {
    ReadFrom place = annotation.object() instanceof Service ? ReadFrom.SERVICE : ReadFrom.INGRESS;
    return (readFrom == place || readFrom == ReadFrom.BOTH)
        && keys.matcher(annotation.key()).matches();
  }
}
