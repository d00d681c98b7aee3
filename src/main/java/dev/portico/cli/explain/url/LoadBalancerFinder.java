package dev.portico.cli.explain.url;

import dev.portico.api.HostPolicy;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteTable;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.IgnoredIngress;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.OperatorLink;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.manifest.SpellingSuggestions;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.net.HostAddresses;
import dev.portico.net.IpAddress;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.Host;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Regex;
import dev.portico.routing.Route;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the load balancer that a URL is meant for, from the API alone. */
final class LoadBalancerFinder {
  private static final String INGRESS = "ingress";

  /** The rank of rules that name none of the URL's hosts. A lower rank is a better match. */
  private static final int NO_MATCH = Integer.MAX_VALUE;

  private final DiagnosisContext context;
  private final VisibleRoutes visible;
  private final RequestUrl url;
  private final RequestUrl routed;
  private final HttpRequest http;
  private final Optional<String> chosen;

  LoadBalancerFinder(DiagnosisContext context, VisibleRoutes visible, ExplainRequest request) {
    this.context = context;
    this.visible = visible;
    this.url = request.url();
    this.routed = request.routedUrl();
    this.http = request.http();
    this.chosen = request.loadBalancer();
  }

  /**
   * The load balancers for the URL, best first. There are several only if they match its host
   * equally well.
   */
  List<LoadBalancerView> candidates() {
    if (chosen.isPresent()) {
      LoadBalancerView loadBalancer = read(chosen.get());
      if (loadBalancer.object().isAbsent() && loadBalancer.tables().isEmpty()) {
        throw new DiagnosisException("There is no LoadBalancer " + chosen.get() + ".");
      }
      return List.of(loadBalancer);
    }
    List<String> byAddress = byAddress();
    if (!byAddress.isEmpty() || isAddress()) {
      return byAddress.stream().map(this::read).toList();
    }
    List<RouteTable> placed = visible.placed();
    int best = bestRank(placed);
    if (best == NO_MATCH) {
      List<LoadBalancer> all = context.lookup().listAll(LoadBalancer.class).items();
      return all.size() == 1 ? List.of(read(all.get(0).getMetadata().getName())) : List.of();
    }
    return placed.stream()
        .filter(table -> rank(table) == best)
        .sorted(Comparator.comparing(table -> !context.isInScope(ObjectKey.of(table))))
        .flatMap(table -> table.loadBalancers().stream())
        .distinct()
        .limit(10)
        .map(this::read)
        .sorted(Comparator.comparing(loadBalancer -> !servesFromScope(loadBalancer)))
        .toList();
  }

  private boolean servesFromScope(LoadBalancerView loadBalancer) {
    try {
      return loadBalancer
          .router()
          .route(http)
          .filter(route -> context.isInScope(route.table()))
          .isPresent();
    } catch (Regex.TooCostly e) {
      return false;
    }
  }

  /** Reports an Ingress that is not served, but whose rule would otherwise win the request. */
  Optional<ChainLink> unserved(Optional<Route> winner) {
    Set<ObjectKey> placed =
        visible.placed().stream().map(ObjectKey::of).collect(Collectors.toSet());
    int served = bestRank(visible.tables());
    return visible.ingresses().stream()
        .filter(ingress -> chosen.isEmpty() && !isAddress() && !ingress.isMarkedForDeletion())
        .filter(
            ingress ->
                !placed.contains(ObjectKey.of(ingress)) && context.isInScope(ObjectKey.of(ingress)))
        .filter(ingress -> rank(ingress) < NO_MATCH)
        .filter(
            ingress ->
                rank(ingress) < served
                    || (rank(ingress) == served && hasLongerPath(ingress, winner)))
        .min(
            Comparator.comparingInt((Ingress ingress) -> rank(ingress))
                .thenComparing(ingress -> !hasLongerPath(ingress, Optional.empty()))
                .thenComparing(ObjectKey::of))
        .map(this::whyUnserved);
  }

  /** The broken link for a URL that leads to no load balancer. */
  ChainLink noLoadBalancer() {
    if (isAddress()) {
      return ChainLink.broken(
          "address",
          "UnknownAddress",
          "No load balancer" + inNamespace() + " publishes " + url.host() + ".",
          "Put the host's name into the URL, or name the load balancer with --load-balancer.");
    }
    return unknownHost(INGRESS);
  }

  ChainLink unknownHost(String link) {
    Set<String> hosts =
        visible.ingresses().stream()
            .flatMap(each -> RuleTranslator.hostsOf(each).stream())
            .collect(Collectors.toSet());
    hosts.remove(routed.host());
    return ChainLink.broken(
        link,
        "UnknownHost",
        "No Ingress" + inNamespace() + " has a rule for host " + routed.host() + ".",
        SpellingSuggestions.nearest(routed.host(), hosts)
            .map(near -> "There is one for " + near + "; correct the URL or that rule.")
            .orElse(
                "Add one"
                    + visible
                        .limitedTo()
                        .map(unused -> ", or name its namespace with -n.")
                        .orElse(".")));
  }

  private String inNamespace() {
    return visible.limitedTo().map(namespace -> " of namespace " + namespace).orElse("");
  }

  private boolean isAddress() {
    return context.live() && HostAddresses.isIp(url.host());
  }

  private List<String> byAddress() {
    ReadResult<LoadBalancer> all = context.lookup().listAll(LoadBalancer.class);
    if (!all.isDenied()) {
      return all.items().stream()
          .filter(each -> each.statusOrEmpty().addresses().stream().anyMatch(this::isHost))
          .sorted(
              Comparator.comparing(each -> !LoadBalancerLinks.listensOn(each.statusOrEmpty(), url)))
          .map(each -> each.getMetadata().getName())
          .toList();
    }
    return visible.tables().stream()
        .filter(table -> visible.addresses(ObjectKey.of(table)).anyMatch(this::isHost))
        .flatMap(table -> table.loadBalancers().stream())
        .distinct()
        .toList();
  }

  private boolean isHost(String address) {
    return address.equals(url.host())
        || IpAddress.parse(address)
            .filter(ip -> IpAddress.parse(url.host()).equals(Optional.of(ip)))
            .isPresent();
  }

  private LoadBalancerView read(String name) {
    ReadResult<LoadBalancer> object =
        visible.inferred()
            ? context
                .lookup()
                .list(RouteTable.class, context.namespace())
                .denial()
                .map(ReadResult::<LoadBalancer>denied)
                .orElseThrow()
            : context.lookup().get(LoadBalancer.class, name);
    return LoadBalancerView.of(name, object, visible.tables());
  }

  private int bestRank(List<RouteTable> tables) {
    return tables.stream().mapToInt(this::rank).min().orElse(NO_MATCH);
  }

  private int rank(RouteTable table) {
    return rank(
        Stream.of(
                table.getSpec().matches().map(RouteMatch::host),
                table.getSpec().unservedHosts().stream(),
                Stream.ofNullable(table.getSpec().hostPolicy()).flatMap(HostPolicy::names))
            .flatMap(names -> names)
            .collect(Collectors.toSet()));
  }

  private int rank(Ingress ingress) {
    return rank(RuleTranslator.hostsOf(ingress));
  }

  private int rank(Set<String> hosts) {
    List<Host> candidates = routed.candidates();
    return IntStream.range(0, candidates.size())
        .filter(i -> hosts.contains(candidates.get(i).name()))
        .findFirst()
        .orElse(NO_MATCH);
  }

  /** Whether it names a longer path of the request than the winner, or nothing wins. */
  private boolean hasLongerPath(Ingress ingress, Optional<Route> winner) {
    int toBeat = winner.map(route -> route.path().path().stem().length()).orElse(-1);
    return IngressPaths.of(ingress).stream()
        .filter(
            path -> routed.candidates().stream().anyMatch(host -> host.name().equals(path.host())))
        .anyMatch(path -> path.stem().length() > toBeat && path.covers(routed.path()));
  }

  private ChainLink whyUnserved(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    Optional<Problem> refusal =
        visible.tables().stream()
            .filter(table -> ObjectKey.of(table).equals(key))
            .flatMap(table -> table.statusOrEmpty().problems().stream())
            .filter(problem -> problem.severity() != Problem.Severity.NOTE)
            .findFirst();
    ReadResult<IngressClass> classes = context.lookup().listAll(IngressClass.class);
    ObjectStore store = new ObjectStore();
    classes.items().forEach(store::store);
    context.lookup().listAll(LoadBalancerClass.class).items().forEach(store::store);
    Optional<Problem> known =
        refusal
            .or(
                () ->
                    IgnoredIngress.problem(ingress, store, context.live())
                        .filter(unused -> !classes.isDenied()))
            .or(
                () ->
                    IngressAdoption.ingressGceConflict(ingress, store)
                        .filter(unused -> !ingress.getFinalizers().isEmpty()));
    if (known.isPresent()) {
      return ChainLink.broken(INGRESS, known.get());
    }
    ChainLink operator = OperatorLink.of(context);
    return operator.breaks()
        ? operator
        : ChainLink.broken(
                INGRESS,
                "NotAdopted",
                "Portico has not taken on Ingress "
                    + key
                    + ClassSelection.className(ingress)
                        .map(name -> ", of class " + name)
                        .orElse(", which names no class")
                    + ".",
                "Check that the class is Portico's, and read "
                    + Wording.kubectl("describe ingress", ingress)
                    + ".")
            .with(classes.denial().stream().toList());
  }
}
