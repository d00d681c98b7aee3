package dev.portico.operator.ingress.translate;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAnnotation;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ProtectionWaivers;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks the names of the annotations that Portico reads. A typo in one must not open a route. */
final class AnnotationNameCheck {
  private static final String OUR_PREFIX = "portico(\\.[a-z]+)?/|portico\\.dev[.-]";

  /** The right name after a mistyped prefix, or none. */
  private static final String OTHER_PREFIX = "(p[a-z]+\\.dev/)?";

  private static final Pattern MEANT_AS_SOURCE_RANGES =
      Pattern.compile(
          "(?i)("
              + OUR_PREFIX
              + ").*(source|range|cidr|allow|white|deny).*|"
              + OTHER_PREFIX
              + "source-ranges");

  private static final Pattern MEANT_AS_RESTRICTION =
      Pattern.compile(
          "(?i)("
              + OUR_PREFIX
              + ")(match-|path-match|fixed-resp|request-head|backend-(ca|server)|.*(auth|passw|client.?c|mtls|satisf|limit|body)).*");

  private static final List<Typo> ABOUT_PLAIN_HTTP =
      List.of(
          new Typo(
              OwnAnnotations.ALLOW_HTTP,
              "(.*kubernetes\\.io[/.].*|" + OUR_PREFIX + ")?al+ow.?ht+ps?",
              Optional.of(true)),
          new Typo(
              OwnAnnotations.HTTPS_REDIRECT,
              "("
                  + OUR_PREFIX
                  + ").*(https|ssl|redir(?!ect-(status|url|path|host))).*|"
                  + OTHER_PREFIX
                  + "https-redirect",
              Optional.of(false)),
          new Typo(
              GkeAnnotations.FRONTEND_CONFIG,
              ".*(gke|google).*front.?end.?config",
              Optional.empty()));

  /** Names that may be meant as one that turns plain HTTP off, and the value that leaves it on. */
  private record Typo(String meant, Pattern keys, Optional<Boolean> harmless) {
    Typo(String meant, String keys, Optional<Boolean> harmless) {
      this(meant, Pattern.compile(keys, Pattern.CASE_INSENSITIVE), harmless);
    }
  }

  private AnnotationNameCheck() {}

  static List<Problem> problems(Ingress ingress, LoadBalancerClassSpec classSpec) {
    return ingress.getMetadata().getAnnotations().keySet().stream()
        .sorted()
        .filter(key -> !isKnown(key))
        .flatMap(key -> problem(ingress, key, classSpec).stream())
        .toList();
  }

  static boolean isMisspelt(String key) {
    return !isKnown(key) && typo(key).isPresent();
  }

  private static Optional<Problem> problem(
      Ingress ingress, String key, LoadBalancerClassSpec classSpec) {
    ObjectField field = ObjectField.annotation(ingress, key);
    String value = ingress.getMetadata().getAnnotations().getOrDefault(key, "");
    if (key.equals(ClassSelection.CLASS_ANNOTATION)) {
      return ClassSelection.className(ingress)
          .filter(name -> !name.equals(value.strip()))
          .map(
              name ->
                  Reason.NO_EFFECT.at(field, "spec.ingressClassName overrides it", "Remove it"));
    }
    Optional<Typo> typo = typo(key);
    boolean aboutRanges = !key.contains("cors") && MEANT_AS_SOURCE_RANGES.matcher(key).matches();
    if (typo.isPresent()
        && (!aboutRanges || typo.get().meant().equals(OwnAnnotations.ALLOW_HTTP))) {
      return Optional.of(ofTypo(typo.get(), field, value));
    }
    if (aboutRanges) {
      return Optional.of(
          ProtectionWaivers.judge(
              Reason.PROTECTION_NOT_ENFORCED,
              field,
              key,
              "it may control access and Portico cannot enforce it",
              "Use " + OwnAnnotations.SOURCE_RANGES,
              classSpec));
    }
    if (MEANT_AS_RESTRICTION.matcher(key).matches()) {
      return Optional.of(
          ProtectionWaivers.judge(
              Reason.PROTECTION_NOT_ENFORCED,
              field,
              key,
              "Portico has no such annotation, and it may restrict the routes",
              "Use one of " + String.join(", ", similarKeys(key)),
              classSpec));
    }
    return key.startsWith(StoredNames.GROUP + "/")
        ? Optional.of(
            Reason.NO_EFFECT.at(
                field,
                "Portico has no such annotation",
                "Use one of " + String.join(", ", similarKeys(key))))
        : Optional.empty();
  }

  private static Problem ofTypo(Typo typo, ObjectField field, String value) {
    String remedy = "Write " + typo.meant();
    return typo.harmless().isPresent()
            && typo.harmless().equals(AnnotationValues.bool(value).ifValid())
        ? Reason.NO_EFFECT.at(field, "Portico has no such annotation", remedy)
        : Reason.PLAIN_HTTP_REFUSED.at(
            field,
            "Portico has no such annotation, and it may ask for HTTPS, so " + Problem.HTTP_REFUSED,
            remedy);
  }

  private static Optional<Typo> typo(String key) {
    return ABOUT_PLAIN_HTTP.stream().filter(typo -> typo.keys().matcher(key).matches()).findFirst();
  }

  private static boolean isKnown(String key) {
    return OwnAnnotations.has(key)
        || StoredNames.INGRESS_ANNOTATIONS.contains(key)
        || GkeAnnotations.ALL.contains(key);
  }

  /** Those that share a word with it, or failing that, all. */
  private static List<String> similarKeys(String key) {
    List<String> all =
        OwnAnnotations.ALL.stream()
            .map(OwnAnnotation::key)
            .filter(each -> each.startsWith(StoredNames.GROUP))
            .sorted()
            .toList();
    List<String> words =
        List.of(key.substring(key.indexOf('/') + 1).toLowerCase(Locale.ROOT).split("[-_.]"));
    List<String> similar =
        all.stream()
            .filter(each -> Stream.of(each.split("[-/]")).anyMatch(words::contains))
            .toList();
    return similar.isEmpty() ? all : similar;
  }
}
