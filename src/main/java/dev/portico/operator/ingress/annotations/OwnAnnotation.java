package dev.portico.operator.ingress.annotations;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Feature;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One row of {@link OwnAnnotations}. Parsing, the messages and the manual's list all come from it.
 *
 * @param example a valid value, for the manual and for remedies
 * @param meaning for the manual, in Markdown
 * @param features those of the route model that it may ask for
 * @param reader parses a value into a change of the settings
 */
public record OwnAnnotation(
    String key,
    String example,
    String meaning,
    IfInvalid ifInvalid,
    Set<Feature> features,
    Function<String, Parsed<Consumer<RouteSettings>>> reader) {
  /** What a value costs that cannot be read. */
  public enum IfInvalid {
    IGNORED("", "It is ignored"),
    CORS_OFF(", so CORS is off", "CORS is off"),
    REFUSES_HTTP(", so " + Problem.HTTP_REFUSED, "Plain HTTP gets 403"),
    PROTECTS(", so every route answers 503", "503"),
    PROTECTS_HOST(", so every route of its hosts answers 503", "503 for the whole host"),
    MISROUTES(", so every route answers 503", "503"),
    NOT_SERVED(", so these routes are not served", "Not served");

    private final String consequence;
    private final String summary;

    IfInvalid(String consequence, String summary) {
      this.consequence = consequence;
      this.summary = summary;
    }

    /** Ends a sentence about the fault. */
    public String consequence() {
      return consequence;
    }

    /** For the manual. */
    public String summary() {
      return summary;
    }
  }

  static <T> OwnAnnotation of(
      String key,
      String example,
      String meaning,
      IfInvalid ifInvalid,
      Function<String, Parsed<T>> parser,
      BiConsumer<RouteSettings, T> effect,
      Feature... features) {
    return new OwnAnnotation(
        key,
        example,
        meaning,
        ifInvalid,
        Set.of(features),
        text -> parser.apply(text).map(value -> settings -> effect.accept(settings, value)));
  }

  Problem problem(Ingress ingress, String value, String fault) {
    return Reason.INVALID_ANNOTATION.at(
        ObjectField.annotation(ingress, key),
        ObjectField.quote(value) + " " + fault + ifInvalid.consequence,
        "Write it like " + ObjectField.quote(example));
  }
}
