package dev.portico.soak;

import dev.portico.soak.Question.Door;
import dev.portico.soak.Spec.Backend;
import dev.portico.soak.Spec.Route;
import dev.portico.testing.HttpAnswer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What every route must answer once the cluster has settled, and what every former route must. */
final class Answers {
  private static final String DEFAULT_CERTIFICATE = "the default certificate";

  private final Model model;

  Answers(Model model) {
    this.model = model;
  }

  /** The pod or else the status, and the certificate. */
  static String describe(HttpAnswer answer) {
    String outcome = answer.status() == 200 ? podIn(answer.body()) : "" + answer.status();
    return answer
        .certificate()
        .map(each -> each.getSubjectX500Principal().getName().replace("CN=", ""))
        .map(name -> with(outcome, name.endsWith(Cast.DOMAIN) ? name : DEFAULT_CERTIFICATE))
        .orElse(outcome);
  }

  static String podIn(String body) {
    return body.lines().findFirst().orElse("").replace("pod=", "");
  }

  static String with(String outcome, String certificate) {
    return outcome + " with " + certificate;
  }

  /** The function gives the answer at each place where it asked. */
  List<String> judge(Function<Question, Map<String, String>> ask) {
    List<String> findings = new ArrayList<>();
    allowed()
        .forEach(
            (question, right) -> {
              Map<String, String> got = ask.apply(question);
              if (got.isEmpty() || !right.containsAll(got.values())) {
                findings.add("%s answers %s, not %s".formatted(question, got, right));
              }
            });
    return findings;
  }

  Map<Question, List<String>> allowed() {
    Map<Question, List<String>> allowed = new LinkedHashMap<>();
    Stream.concat(Stream.of(Cast.STEADY_INGRESS), Cast.INGRESSES.stream())
        .forEach(ingress -> addIngress(allowed, ingress, Door.EACH_SHARED_PROXY));
    if (model.hasLoner()) {
      addIngress(allowed, Cast.LONER, Door.LONERS_ADDRESS);
    }
    model
        .all(Backend.class)
        .forEach(
            (name, backend) -> {
              List<String> app = List.of(backend.app());
              allowed.put(new Question(Door.CLUSTER_IP_ON_EACH_NODE, name, "/", false), app);
              if (backend.pool().isPresent()) {
                allowed.put(new Question(Door.POOL_ADDRESS, name, "/", false), app);
              }
            });
    return allowed;
  }

  private void addIngress(Map<Question, List<String>> allowed, String ingress, Door door) {
    Optional<Route> here =
        model
            .find(Route.class, ingress)
            .filter(route -> route.alone() == (door == Door.LONERS_ADDRESS));
    String path = "/" + ingress;
    String ownHost = Cast.hostOf(ingress);
    for (String host : List.of(ownHost, Cast.SHARED_HOST, Cast.STEADY_HOST)) {
      allowed.put(new Question(door, host, path, false), List.of(outcome(here, host, door)));
    }
    allowed.put(
        new Question(door, ownHost, path, true),
        certificates(ingress, here.flatMap(Route::secret))
            .map(certificate -> with(outcome(here, ownHost, door), certificate))
            .toList());
  }

  private String outcome(Optional<Route> route, String host, Door door) {
    if (route.isPresent() && route.get().host().equals(host)) {
      return model.find(Backend.class, route.get().service()).map(Backend::app).orElse("503");
    }
    boolean underSteadyRoot =
        door == Door.EACH_SHARED_PROXY
            && host.equals(Cast.STEADY_HOST)
            && model.objects().containsKey(Cast.STEADY_INGRESS);
    return underSteadyRoot ? Cast.STEADY_APP : "404";
  }

  /** A lost Secret leaves the last good version that the operator saw, if it saw any. */
  private Stream<String> certificates(String ingress, Optional<String> named) {
    if (named.isEmpty()) {
      return Stream.of(DEFAULT_CERTIFICATE);
    }
    String secret = named.get();
    int latest = model.latest(secret);
    int oldest = model.isGood(secret) ? latest : model.served().getOrDefault(ingress, 0);
    return IntStream.rangeClosed(oldest, latest)
        .mapToObj(
            version -> version == 0 ? DEFAULT_CERTIFICATE : Cast.certificate(secret, version));
  }
}
