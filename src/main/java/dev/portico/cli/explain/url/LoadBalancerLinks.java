package dev.portico.cli.explain.url;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.StatusCondition;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.FailingConditions;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.explain.service.AddressLinks;
import dev.portico.cli.explain.service.ServiceProxyLink;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.operator.loadbalancer.haproxy.HaproxyResources;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The links for a URL's address and its load balancer. */
record LoadBalancerLinks(
    DiagnosisContext context,
    VisibleRoutes visible,
    LoadBalancerView loadBalancer,
    RequestUrl url,
    List<ObjectKey> tables) {
  private static final String ADDRESS = "address";
  private static final String LOAD_BALANCER = "loadBalancer";

  static boolean listensOn(LoadBalancerStatus status, RequestUrl url) {
    return Objects.equals(url.secure() ? status.httpsPort() : status.httpPort(), url.port());
  }

  /** The other load balancers, which serve the same host, are listed as details. */
  List<ChainLink> links(List<LoadBalancerView> others) {
    List<ChainLink> links = new ArrayList<>(context.live() ? address() : List.of());
    links.add(
        loadBalancerLink()
            .with(
                sideBySide()
                    .map(
                        table ->
                            "Ingress "
                                + table
                                + " is served side by side; DNS may lead to its own controller"
                                + " instead")
                    .toList())
            .with(
                others.stream()
                    .map(LoadBalancerView::name)
                    .map(
                        name ->
                            "DNS may lead to "
                                + name
                                + " instead; ask with --load-balancer "
                                + name)
                    .toList()));
    return links;
  }

  private Stream<ObjectKey> sideBySide() {
    return tables.stream().filter(table -> loadBalancer.table(table).foreignClass().isPresent());
  }

  private List<ChainLink> address() {
    if (loadBalancer.object().first().isEmpty()) {
      if (sideBySide().findAny().isPresent()) {
        return List.of(ChainLink.unknown(ADDRESS, "The Ingress shows only its own controller's."));
      }
      List<String> published = tables.stream().flatMap(visible::addresses).distinct().toList();
      return List.of(
          published.isEmpty()
              ? ChainLink.unknown(ADDRESS, "The Ingress shows none yet.")
              : ChainLink.ok(ADDRESS, Wording.join(published)));
    }
    LoadBalancer object = loadBalancer.object().items().get(0);
    LoadBalancerStatus status = object.statusOrEmpty();
    Optional<Service> service =
        HaproxyResources.service(object, context.porticoNamespace())
            .flatMap(key -> context.lookup().get(Service.class, key).first());
    if (status.addresses().isEmpty()) {
      return List.of(noAddress(service));
    }
    List<ChainLink> links = new ArrayList<>(List.of(port(status)));
    service.flatMap(AddressLinks::announcer).ifPresent(links::add);
    service
        .map(found -> ServiceProxyLink.of(context, found))
        .filter(ServiceProxyLink::isPorticos)
        .map(ServiceProxyLink::link)
        .ifPresent(links::add);
    return links;
  }

  private ChainLink noAddress(Optional<Service> service) {
    return service
        .flatMap(AddressLinks::assignment)
        .filter(ChainLink::breaks)
        .or(
            () ->
                failingCondition(LoadBalancerStatus.AVAILABLE)
                    .filter(condition -> condition.reason().equals("AddressPending"))
                    .map(condition -> FailingConditions.toLink(ADDRESS, condition)))
        .orElseGet(() -> ChainLink.unknown(ADDRESS, "There is none yet."));
  }

  private ChainLink port(LoadBalancerStatus status) {
    String addresses = Wording.join(status.addresses());
    if (listensOn(status, url)) {
      return ChainLink.ok(ADDRESS, addresses + ", port " + url.port());
    }
    Integer port = url.secure() ? status.httpsPort() : status.httpPort();
    if (port == null) {
      // The certificate's or the rule's link says why a cloud load balancer lacks the protocol.
      return ChainLink.warning(
          ADDRESS, "NotListening", addresses + " does not take " + url.scheme() + " yet.", "");
    }
    return ChainLink.broken(
        ADDRESS,
        "WrongPort",
        addresses + " takes " + url.scheme() + " on port " + port + ", not " + url.port() + ".",
        "Use " + url.onPort(port) + ".");
  }

  private ChainLink loadBalancerLink() {
    if (loadBalancer.object().isAbsent()) {
      return ChainLink.broken(
          LOAD_BALANCER,
          "LoadBalancerMissing",
          "LoadBalancer " + loadBalancer.name() + " does not exist yet.",
          "If it lasts, run `portico status`.");
    }
    return unavailable()
        .or(this::rejectedByCloud)
        .or(this::unprogrammed)
        .or(this::degraded)
        .orElseGet(this::serving);
  }

  private Optional<ChainLink> unavailable() {
    if (!context.live() || visible.inferred()) {
      return Optional.empty();
    }
    if (loadBalancer.object().isDenied()) {
      String remedy = "Tell the cluster's administrator.";
      return tables.stream()
          .map(table -> loadBalancer.table(table).statusOrEmpty().conditions())
          .flatMap(conditions -> FailingConditions.find(conditions, ConditionTypes.READY).stream())
          .filter(ready -> ready.reason().equals("LoadBalancerUnavailable"))
          .findFirst()
          .map(ready -> ChainLink.broken(LOAD_BALANCER, ready.reason(), ready.message(), remedy));
    }
    return failingCondition(LoadBalancerStatus.AVAILABLE).map(this::whyUnavailable);
  }

  private ChainLink whyUnavailable(StatusCondition available) {
    String look = "Look at `kubectl get pods -n " + context.porticoNamespace() + "`.";
    String remedy = available.reason().equals("NoReadyPod") ? look : "";
    return failingCondition(ConditionTypes.PODS_HEALTHY)
        .or(() -> failingCondition(ConditionTypes.ACCEPTED))
        .map(cause -> FailingConditions.toLink(LOAD_BALANCER, cause))
        .orElse(ChainLink.broken(LOAD_BALANCER, available.reason(), available.message(), remedy));
  }

  /** Finds an error that keeps a whole RouteTable off the cloud load balancer. */
  private Optional<ChainLink> rejectedByCloud() {
    return tables.stream()
        .flatMap(table -> Problem.errors(loadBalancer.problems(table)).stream())
        .filter(
            problem ->
                problem.concernsCloud()
                    || problem.has(Reason.GROUP_CONFLICT)
                    || problem.has(Reason.CLOUD_NAME_NOT_ALLOWED)
                    || problem.has(Reason.NO_ELIGIBLE_NODE))
        .findFirst()
        .map(problem -> ChainLink.broken(LOAD_BALANCER, problem));
  }

  private Optional<ChainLink> unprogrammed() {
    return tables.stream()
        .filter(
            table ->
                context.live()
                    && !visible.inferred()
                    && loadBalancer.table(table).awaitsDataPlane())
        .findFirst()
        .map(
            table ->
                ChainLink.broken(
                    LOAD_BALANCER,
                    "AwaitingDataPlane",
                    "LoadBalancer "
                        + loadBalancer.name()
                        + " has not confirmed the routes of Ingress "
                        + table
                        + ", so it may serve older ones.",
                    "If it lasts, run `portico status`."));
  }

  /** A warning for a load balancer that has a fault but still serves. */
  private Optional<ChainLink> degraded() {
    return tables.stream()
        .flatMap(table -> loadBalancer.table(table).frozenBy().stream())
        .findFirst()
        .map(problem -> ChainLink.broken(LOAD_BALANCER, problem))
        .or(
            () ->
                failingCondition(ConditionTypes.PODS_HEALTHY)
                    .map(cause -> FailingConditions.toLink(LOAD_BALANCER, cause)))
        .map(ChainLink::asWarning);
  }

  private ChainLink serving() {
    if (visible.inferred()) {
      return loadBalancer
          .object()
          .unknown(LOAD_BALANCER)
          .with(
              List.of(
                  "The rest is worked out from the Ingresses, for a class with default settings."));
    }
    return ChainLink.ok(
        LOAD_BALANCER,
        loadBalancer.name()
            + loadBalancer.spec().map(spec -> " (" + ProviderKind.of(spec) + ")").orElse("")
            + (context.live() ? " is serving" : ""));
  }

  private Optional<StatusCondition> failingCondition(String type) {
    return loadBalancer
        .object()
        .first()
        .flatMap(object -> FailingConditions.find(object.statusOrEmpty().conditions(), type));
  }
}
