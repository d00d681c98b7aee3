package dev.portico.operator.ingress.translate;

import dev.portico.api.PlainHttp;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import dev.portico.operator.ingress.translate.RouteRestrictions.Refusal;
import dev.portico.problem.KubectlCommands;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ProtectionWaivers;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Applies {@link AnnotationTable} to one Ingress and its backends' Services, and reports each of
 * other controllers' annotations: as an error if it costs a route, and otherwise as a warning.
 */
final class ForeignSettings {
  private static final Pattern OWN_KEY = Pattern.compile("portico\\.dev/[-a-z]+");

  private record Applied(ForeignAnnotation annotation, AnnotationRule rule) {}

  private final TranslationContext context;

  private final List<Applied> onIngress;
  private final Map<String, List<Applied>> onServices = new HashMap<>();

  /** The warning for each annotation that has cost no route so far. */
  private final Map<ObjectField, Problem> harmless = new LinkedHashMap<>();

  ForeignSettings(TranslationContext context) {
    this.context = context;

    onIngress =
        read(
            context.ingress(),
            key ->
                AnnotationTable.isForeignOnIngress(key)
                    && !AnnotationNameCheck.isMisspelt(key)
                    && !context.nginx().covers(key));
  }

  /** The Ingress's annotations of these effects, unless they are waived. */
  RouteRestrictions refusals(Effect... effects) {
    return apply(
        onIngress.stream().filter(each -> List.of(effects).contains(each.rule().effect())));
  }

  /** Ask only if the Ingress's own annotations leave the matter open. */
  PlainHttp plainHttp() {
    List<ObjectField> redirects =
        onIngress.stream()
            .filter(each -> each.rule().effect() == Effect.REDIRECTS_TO_HTTPS)
            .map(Applied::annotation)
            .filter(annotation -> !ProtectionWaivers.cover(annotation.key(), context.classSpec()))
            .map(ForeignAnnotation::field)
            .toList();
    if (!redirects.isEmpty()) {
      redirects.forEach(harmless::remove);
      return PlainHttp.REDIRECT;
    }
    return refusals(Effect.REDIRECTS_TO_HTTPS, Effect.REQUIRES_HTTPS).has(Effect.REQUIRES_HTTPS)
        ? PlainHttp.REFUSE
        : PlainHttp.SERVE;
  }

  /** The restrictions of one route, beyond those of the whole Ingress. */
  RouteRestrictions refusals(IngressPath route) {
    return apply(
        Stream.concat(
                onIngress.stream().filter(each -> each.rule().effect().dependsOnRoute()),
                onServices.computeIfAbsent(route.service(), this::readService).stream())
            .filter(each -> each.rule().affects().test(each.annotation(), route)));
  }

  /** Call it last, since an annotation is harmless only if it has cost no route. */
  List<Problem> warnings() {
    return List.copyOf(harmless.values());
  }

  private List<Applied> readService(String name) {
    return context
        .cluster()
        .service(context.sibling(name))
        .map(service -> read(service, AnnotationTable::isForeignOnService))
        .orElse(List.of());
  }

  private List<Applied> read(HasMetadata object, Predicate<String> isForeign) {
    List<Applied> applied = new ArrayList<>();
    for (String key :
        object.getMetadata().getAnnotations().keySet().stream()
            .filter(isForeign)
            .sorted()
            .toList()) {
      ForeignAnnotation annotation =
          new ForeignAnnotation(object, key, context.ingress(), context.settings());
      List<AnnotationRule> rules = AnnotationTable.rulesFor(annotation);
      boolean ignored =
          context.classSpec().ingressNginx() != null || key.startsWith(AnnotationTable.NGINX);
      List<AnnotationRule> inForce =
          rules.stream()
              .filter(
                  rule ->
                      !rule.harmless().test(annotation)
                          && (!ignored || closesAnyway(annotation, rule)))
              .toList();
      inForce.forEach(rule -> applied.add(new Applied(annotation, rule)));
      if (!inForce.isEmpty() || !isMetAllowList(annotation)) {
        harmless.put(
            annotation.field(),
            ignored
                ? Reason.IGNORED_BY_NGINX.at(
                    annotation.field(), "it has no effect, here or in ingress-nginx", "")
                : noEffect(annotation));
      }
    }
    return applied;
  }

  /**
   * ingress-nginx would have passed over it. But it is meant to keep someone out, unless that has a
   * twin which does.
   */
  private boolean closesAnyway(ForeignAnnotation annotation, AnnotationRule rule) {
    String twin =
        AnnotationTable.NGINX + annotation.key().substring(annotation.key().indexOf('/') + 1);
    return (rule.effect() == Effect.PROTECTS_HOST || rule.effect() == Effect.PROTECTS_PATH)
        && !(context.nginx().covers(twin)
            && annotation.object().getMetadata().getAnnotations().containsKey(twin));
  }

  /** Of several rules for one annotation, the first counts. */
  private RouteRestrictions apply(Stream<Applied> applied) {
    List<Refusal> refusals = new ArrayList<>();
    Set<ObjectField> judged = new HashSet<>();
    for (Applied each : applied.toList()) {
      if (!judged.add(each.annotation().field())) {
        continue;
      }
      Problem problem = problem(each.annotation(), each.rule());
      harmless.remove(each.annotation().field());
      context.report(problem);
      if (problem.severity() == Problem.Severity.ERROR) {
        refusals.add(new Refusal(each.rule().effect(), problem));
      }
    }
    return new RouteRestrictions(refusals);
  }

  private Problem problem(ForeignAnnotation annotation, AnnotationRule rule) {
    return switch (rule.effect()) {
      case PROTECTS_HOST, PROTECTS_PATH, REDIRECTS_TO_HTTPS -> unenforced(annotation, rule);
      case REQUIRES_HTTPS ->
          ProtectionWaivers.cover(annotation.key(), context.classSpec())
              ? unenforced(annotation, rule)
              : Reason.PLAIN_HTTP_REFUSED.at(
                  annotation.field(), fault(rule, Problem.HTTP_REFUSED), remedy(annotation, rule));
      case CANARY -> unsupported(annotation, rule, "it is not served, and the other gets all");
      case CONDITION ->
          Reason.UNSUPPORTED_MATCH.at(
              annotation.field(),
              fault(rule, "those routes are not served"),
              remedy(annotation, rule));
      case PATTERN ->
          Reason.UNSUPPORTED_MATCH.at(
              annotation.field(),
              fault(rule, "the patterns are not served"),
              remedy(annotation, rule));
      case CHANGES_DESTINATION -> unsupported(annotation, rule, "those routes answer 503");
      case REDIRECTS_ROOT -> unsupported(annotation, rule, "that path answers 503");
      case ADDS_HOSTS -> unsupported(annotation, rule, "those are not served");
    };
  }

  private Problem unenforced(ForeignAnnotation annotation, AnnotationRule rule) {
    return ProtectionWaivers.judge(
        Reason.PROTECTION_NOT_ENFORCED,
        annotation.field(),
        annotation.key(),
        "it " + rule.purpose() + " and Portico cannot enforce it",
        remedy(annotation, rule),
        context.classSpec());
  }

  private static Problem unsupported(
      ForeignAnnotation annotation, AnnotationRule rule, String consequence) {
    return Reason.UNSUPPORTED_ANNOTATION.at(
        annotation.field(), fault(rule, consequence), remedy(annotation, rule));
  }

  private static String fault(AnnotationRule rule, String consequence) {
    return "it " + rule.purpose() + ", and Portico does not honour it, so " + consequence;
  }

  private static boolean isMetAllowList(ForeignAnnotation annotation) {
    return annotation.key().endsWith("list-source-range")
        && (annotation.allowsEveryone() || annotation.equalsSourceRanges());
  }

  private static Problem noEffect(ForeignAnnotation annotation) {
    return Reason.NO_EFFECT.at(
        annotation.field(),
        "it is another controller's, and has no effect",
        AnnotationTable.equivalent(annotation.key())
            .map(own -> "Add `" + OwnAnnotations.exampleLine(own) + "`")
            .orElse(KubectlCommands.dropAnnotation(annotation.object(), annotation.key())));
  }

  /** Each of Portico's annotations that it names comes with a value, as a line to paste. */
  private static String remedy(ForeignAnnotation annotation, AnnotationRule rule) {
    if (annotation.key().startsWith(AnnotationTable.NGINX)
        && annotation.key().matches(".*/(server|configuration|auth)-snippet")) {
      return "Ask for `ingressNginx: {}` in the spec of a haproxy LoadBalancerClass, which reads"
          + " the common idioms";
    }
    if (rule.remedy().isEmpty()) {
      return "Have something in front, or the backend, do it. Then "
          + KubectlCommands.removeAnnotation(annotation.object(), annotation.key())
              .replaceFirst("^R", "r");
    }
    return OWN_KEY
        .matcher(rule.remedy())
        .replaceAll(
            key -> Matcher.quoteReplacement("`" + OwnAnnotations.exampleLine(key.group()) + "`"));
  }
}
