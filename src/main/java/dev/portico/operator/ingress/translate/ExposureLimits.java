package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Exposure;
import dev.portico.api.Exposure.TrafficPolicy;
import dev.portico.api.HaproxySettings;
import dev.portico.api.PlainHttp;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Feature;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Settings that the way in to an HAProxy load balancer would defeat. */
final class ExposureLimits {
  private ExposureLimits() {}

  static List<Problem> of(
      TranslationContext context, PlainHttp plainHttp, HaproxySettings haproxy) {
    Ingress ingress = context.ingress();
    Optional<ObjectField> ranges =
        Optional.of(ObjectField.annotation(ingress, OwnAnnotations.SOURCE_RANGES))
            .filter(unused -> !context.settings().sourceRanges().isEmpty())
            .or(
                () ->
                    Stream.of(context.access(), context.nginx().requested())
                        .flatMap(
                            each ->
                                Stream.of(Feature.SOURCE_RANGES, Feature.DENIED_RANGES)
                                    .flatMap(feature -> each.askingFor(feature).stream()))
                        .findFirst());
    Exposure exposure = haproxy.exposure();
    List<Problem> problems = new ArrayList<>();
    // Every client would have a node's address, which a private range then lets in.
    if (ranges.isPresent()
        && exposure.externalTrafficPolicy() == TrafficPolicy.CLUSTER
        && haproxy.trustedProxies().isEmpty()) {
      problems.add(
          Reason.PROTECTION_NOT_ENFORCED.at(
              ranges.get(),
              "the class's externalTrafficPolicy Cluster hides the client's address, so the routes"
                  + " answer 503",
              "Use a class with the policy Local, or with trustedProxies"));
    }
    boolean otherPort =
        exposure.type() == Exposure.Type.NODE_PORT
            || requireNonNullElse(exposure.httpsPort(), 443) != 443;
    if (plainHttp == PlainHttp.REDIRECT && otherPort && haproxy.publishedAddresses().isEmpty()) {
      problems.add(
          Reason.REDIRECT_PORT_MISMATCH.at(
              ObjectField.of(ingress, "metadata.annotations"),
              "the HTTPS redirect leads to port 443, and the class serves HTTPS on another",
              "Turn the redirect off, or use a class that is reached on port 443"));
    }
    return problems;
  }
}
