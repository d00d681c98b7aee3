package dev.portico.diagnosis.url;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.StatusCondition;
import dev.portico.balancer.haproxy.HaproxyParts;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.Ready;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.service.AddressLinks;
import dev.portico.diagnosis.service.Proxying;
import dev.portico.offline.ProviderKind;
import dev.portico.report.Link;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The address and the load balancer. */
record FrontLinks(Viewpoint view, Routing routing, Front front, Url url, List<ObjectKey> tables) {
  private static final String ADDRESS = "address";
  private static final String LOAD_BALANCER = "loadBalancer";

  static boolean listensOn(LoadBalancerStatus status, Url url) {
    return Objects.equals(url.secure() ? status.httpsPort() : status.httpPort(), url.port());
  }

  /** The others name the host as well. */
  List<Link> links(List<Front> others) {
    List<Link> links = new ArrayList<>(view.live() ? address() : List.of());
    links.add(
        loadBalancer()
            .with(
                others.stream()
                    .map(
                        other ->
                            "DNS may lead to "
                                + other.name()
                                + " instead; ask with --load-balancer "
                                + other.name())
                    .toList()));
    return links;
  }

  private List<Link> address() {
    if (front.object().first().isEmpty()) {
      List<String> published = tables.stream().flatMap(routing::addresses).distinct().toList();
      return List.of(
          published.isEmpty()
              ? Link.unknown(ADDRESS, "The Ingress shows none yet.")
              : Link.ok(ADDRESS, Words.join(published)));
    }
    LoadBalancer object = front.object().items().get(0);
    LoadBalancerStatus status = object.statusOrEmpty();
    Optional<Service> service =
        HaproxyParts.service(object, view.porticoNamespace())
            .flatMap(key -> view.lookup().get(Service.class, key).first());
    if (status.addresses().isEmpty()) {
      return List.of(noAddress(service));
    }
    List<Link> links = new ArrayList<>(List.of(port(status)));
    service.flatMap(AddressLinks::announcer).ifPresent(links::add);
    service
        .map(found -> Proxying.of(view, found))
        .filter(Proxying::isPorticos)
        .map(Proxying::link)
        .ifPresent(links::add);
    return links;
  }

  private Link noAddress(Optional<Service> service) {
    return service
        .flatMap(AddressLinks::assignment)
        .filter(Link::breaks)
        .or(
            () ->
                own(LoadBalancerStatus.AVAILABLE)
                    .filter(condition -> condition.reason().equals("AddressPending"))
                    .map(condition -> Ready.broken(ADDRESS, condition)))
        .orElseGet(() -> Link.unknown(ADDRESS, "There is none yet."));
  }

  private Link port(LoadBalancerStatus status) {
    String addresses = Words.join(status.addresses());
    if (listensOn(status, url)) {
      return Link.ok(ADDRESS, addresses + ", port " + url.port());
    }
    Integer port = url.secure() ? status.httpsPort() : status.httpPort();
    if (port == null) {
      // The certificate or the rule knows why a cloud load balancer lacks the protocol.
      return Link.broken(
              ADDRESS, "NotListening", addresses + " does not take " + url.scheme() + " yet.", "")
          .asWarning();
    }
    return Link.broken(
        ADDRESS,
        "WrongPort",
        addresses + " takes " + url.scheme() + " on port " + port + ", not " + url.port() + ".",
        "Use " + url.onPort(port) + ".");
  }

  private Link loadBalancer() {
    if (front.object().isAbsent()) {
      return Link.broken(
          LOAD_BALANCER,
          "LoadBalancerMissing",
          "LoadBalancer " + front.name() + " does not exist yet.",
          "If it lasts, run `portico status`.");
    }
    return unavailable()
        .or(this::refused)
        .or(this::unprogrammed)
        .or(this::ailing)
        .orElseGet(this::serving);
  }

  private Optional<Link> unavailable() {
    if (!view.live() || routing.inferred()) {
      return Optional.empty();
    }
    if (front.object().isDenied()) {
      return conditions(StatusCondition.READY)
          .filter(condition -> condition.reason().equals("LoadBalancerUnavailable"))
          .findFirst()
          .map(
              condition ->
                  Link.broken(
                      LOAD_BALANCER,
                      condition.reason(),
                      condition.message(),
                      "Tell the cluster's administrator."));
    }
    return own(LoadBalancerStatus.AVAILABLE)
        .map(
            available ->
                own(Reason.Topic.WORKLOAD.conditionType())
                    .or(() -> own(Reason.Topic.ACCEPTED.conditionType()))
                    .map(cause -> Ready.broken(LOAD_BALANCER, cause))
                    .orElseGet(
                        () ->
                            Link.broken(
                                LOAD_BALANCER,
                                available.reason(),
                                available.message(),
                                available.reason().equals("NoReadyPod")
                                    ? "Look at `kubectl get pods -n "
                                        + view.porticoNamespace()
                                        + "`."
                                    : "")));
  }

  /** The cloud has turned the whole table away. */
  private Optional<Link> refused() {
    return tables.stream()
        .flatMap(table -> Problem.errors(front.problems(table)).stream())
        .filter(
            problem ->
                problem.concernsCloud()
                    || problem.has(Reason.GROUP_CONFLICT)
                    || problem.has(Reason.CLOUD_NAME_NOT_ALLOWED)
                    || problem.has(Reason.NO_ELIGIBLE_NODE))
        .findFirst()
        .map(problem -> Link.broken(LOAD_BALANCER, problem));
  }

  private Optional<Link> unprogrammed() {
    return tables.stream()
        .filter(table -> view.live() && !routing.inferred() && front.table(table).awaitsDataPlane())
        .findFirst()
        .map(
            table ->
                Link.broken(
                    LOAD_BALANCER,
                    "AwaitingDataPlane",
                    "LoadBalancer "
                        + front.name()
                        + " has not confirmed the routes of Ingress "
                        + table
                        + ", so it may serve older ones.",
                    "If it lasts, run `portico status`."));
  }

  /** It serves all the same. */
  private Optional<Link> ailing() {
    return tables.stream()
        .flatMap(table -> front.table(table).frozenBy().stream())
        .findFirst()
        .map(problem -> Link.broken(LOAD_BALANCER, problem))
        .or(
            () ->
                own(Reason.Topic.WORKLOAD.conditionType())
                    .map(cause -> Ready.broken(LOAD_BALANCER, cause)))
        .map(Link::asWarning);
  }

  private Link serving() {
    if (routing.inferred()) {
      return front
          .object()
          .unknown(LOAD_BALANCER)
          .with(
              List.of(
                  "The rest is worked out from the Ingresses, for a class with default settings."));
    }
    return Link.ok(
        LOAD_BALANCER,
        front.name()
            + front.spec().map(spec -> " (" + ProviderKind.of(spec) + ")").orElse("")
            + (view.live() ? " is serving" : ""));
  }

  private Optional<StatusCondition> own(String type) {
    return front
        .object()
        .first()
        .flatMap(object -> Ready.failing(object.statusOrEmpty().conditions(), type));
  }

  private Stream<StatusCondition> conditions(String type) {
    return tables.stream()
        .flatMap(
            table -> Ready.failing(front.table(table).statusOrEmpty().conditions(), type).stream());
  }
}
