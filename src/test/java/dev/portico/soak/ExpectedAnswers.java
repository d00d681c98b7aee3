package dev.portico.soak;

import dev.portico.soak.SoakRequest.Target;
import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.Route;
import dev.portico.testing.HttpAnswer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What every route, deleted ones included, must answer once the cluster has settled. */
final class ExpectedAnswers {
  private static final String DEFAULT_CERTIFICATE = "the default certificate";

  private final ExpectedState model;

  ExpectedAnswers(ExpectedState model) {
    this.model = model;
  }

  /** The pod that answered, or the status if it is not 200, and with TLS the certificate. */
  static String describe(HttpAnswer answer) {
    String outcome = answer.status() == 200 ? podIn(answer.body()) : "" + answer.status();
    return answer
        .certificate()
        .map(each -> each.getSubjectX500Principal().getName().replace("CN=", ""))
        .map(
            name ->
                withCertificate(
                    outcome, name.endsWith(SoakObjects.DOMAIN) ? name : DEFAULT_CERTIFICATE))
        .orElse(outcome);
  }

  static String podIn(String body) {
    return body.lines().findFirst().orElse("").replace("pod=", "");
  }

  static String withCertificate(String outcome, String certificate) {
    return outcome + " with " + certificate;
  }

  /** {@code send} sends a request to each of its destinations, and returns their answers. */
  List<String> check(Function<SoakRequest, Map<String, String>> send) {
    List<String> findings = new ArrayList<>();
    allowed()
        .forEach(
            (request, allowedAnswers) -> {
              Map<String, String> got = send.apply(request);
              if (got.isEmpty() || !allowedAnswers.containsAll(got.values())) {
                findings.add("%s answers %s, not %s".formatted(request, got, allowedAnswers));
              }
            });
    return findings;
  }

  Map<SoakRequest, List<String>> allowed() {
    Map<SoakRequest, List<String>> allowed = new LinkedHashMap<>();
    Stream.concat(Stream.of(SoakObjects.STEADY_INGRESS), SoakObjects.INGRESSES.stream())
        .forEach(ingress -> addIngress(allowed, ingress, Target.EACH_SHARED_PROXY));
    if (model.hasDedicatedLoadBalancer()) {
      addIngress(allowed, SoakObjects.DEDICATED_INGRESS, Target.DEDICATED_ADDRESS);
    }
    model
        .all(Backend.class)
        .forEach(
            (name, backend) -> {
              List<String> app = List.of(backend.app());
              allowed.put(new SoakRequest(Target.CLUSTER_IP_ON_EACH_NODE, name, "/", false), app);
              if (backend.pool().isPresent()) {
                allowed.put(new SoakRequest(Target.POOL_ADDRESS, name, "/", false), app);
              }
            });
    return allowed;
  }

  private void addIngress(Map<SoakRequest, List<String>> allowed, String ingress, Target target) {
    Optional<Route> servedRoute =
        model
            .find(Route.class, ingress)
            .filter(route -> route.dedicated() == (target == Target.DEDICATED_ADDRESS));
    String path = "/" + ingress;
    String ownHost = SoakObjects.hostOf(ingress);
    for (String host : List.of(ownHost, SoakObjects.SHARED_HOST, SoakObjects.STEADY_HOST)) {
      allowed.put(
          new SoakRequest(target, host, path, false), List.of(outcome(servedRoute, host, target)));
    }
    allowed.put(
        new SoakRequest(target, ownHost, path, true),
        certificates(ingress, servedRoute.flatMap(Route::secret))
            .map(certificate -> withCertificate(outcome(servedRoute, ownHost, target), certificate))
            .toList());
  }

  private String outcome(Optional<Route> route, String host, Target target) {
    if (route.isPresent() && route.get().host().equals(host)) {
      return model.find(Backend.class, route.get().service()).map(Backend::app).orElse("503");
    }
    boolean underSteadyRoot =
        target == Target.EACH_SHARED_PROXY
            && host.equals(SoakObjects.STEADY_HOST)
            && model.objects().containsKey(SoakObjects.STEADY_INGRESS);
    return underSteadyRoot ? SoakObjects.STEADY_APP : "404";
  }

  /** For a deleted or broken Secret, the last valid version that the operator saw is served. */
  private Stream<String> certificates(String ingress, Optional<String> secretName) {
    if (secretName.isEmpty()) {
      return Stream.of(DEFAULT_CERTIFICATE);
    }
    String secret = secretName.get();
    int latest = model.latestVersion(secret);
    int oldest = model.isValid(secret) ? latest : model.served().getOrDefault(ingress, 0);
    return IntStream.rangeClosed(oldest, latest)
        .mapToObj(
            version ->
                version == 0 ? DEFAULT_CERTIFICATE : SoakObjects.certificate(secret, version));
  }
}
