package dev.portico.diagnosis.url;

import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.diagnosis.CannotTell;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.OperatorLink;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Unadopted;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.Routes;
import dev.portico.manifest.Spelling;
import dev.portico.offline.ObjectStore;
import dev.portico.report.Link;
import dev.portico.routing.Addresses;
import dev.portico.routing.Cidr;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds the load balancer that a URL is meant for, from the API alone. */
final class Entrance {
  private static final String INGRESS = "ingress";

  /** The rank of rules that name none of the URL's hosts. A lower rank is a better match. */
  private static final int NO_MATCH = Integer.MAX_VALUE;

  private final Viewpoint view;
  private final Routing routing;
  private final Url url;
  private final Optional<String> chosen;

  Entrance(Viewpoint view, Routing routing, Question question) {
    this.view = view;
    this.routing = routing;
    this.url = question.url();
    this.chosen = question.loadBalancer();
  }

  /** The best first. There are several only if they name the host equally well. */
  List<Front> fronts() {
    if (chosen.isPresent()) {
      Front front = front(chosen.get());
      if (front.object().isAbsent() && front.tables().isEmpty()) {
        throw new CannotTell("There is no LoadBalancer " + chosen.get() + ".");
      }
      return List.of(front);
    }
    List<String> byAddress = byAddress();
    if (!byAddress.isEmpty() || isAddress()) {
      return byAddress.stream().map(this::front).toList();
    }
    List<RouteTable> placed = routing.placed();
    int best = bestRank(placed);
    if (best == NO_MATCH) {
      List<LoadBalancer> all = view.lookup().list(LoadBalancer.class, "").items();
      return all.size() == 1 ? List.of(front(all.get(0).getMetadata().getName())) : List.of();
    }
    return placed.stream()
        .filter(table -> rank(table) == best)
        .sorted(Comparator.comparing(table -> !view.asksAbout(ObjectKey.of(table))))
        .flatMap(table -> table.loadBalancers().stream())
        .distinct()
        .limit(10)
        .map(this::front)
        .sorted(
            Comparator.comparing(
                front ->
                    front
                        .router()
                        .route(url.host(), url.target())
                        .filter(route -> view.asksAbout(route.table()))
                        .isEmpty()))
        .toList();
  }

  /** An Ingress that is not served, and that would take the request from the rule that gets it. */
  Optional<Link> unserved(Optional<Route> winner) {
    Set<ObjectKey> placed =
        routing.placed().stream().map(ObjectKey::of).collect(Collectors.toSet());
    int served = bestRank(routing.tables());
    return routing.ingresses().stream()
        .filter(ingress -> chosen.isEmpty() && !isAddress() && !ingress.isMarkedForDeletion())
        .filter(
            ingress ->
                !placed.contains(ObjectKey.of(ingress)) && view.asksAbout(ObjectKey.of(ingress)))
        .filter(ingress -> rank(ingress) < NO_MATCH)
        .filter(
            ingress ->
                rank(ingress) < served || (rank(ingress) == served && outbids(ingress, winner)))
        .min(
            Comparator.comparingInt((Ingress ingress) -> rank(ingress))
                .thenComparing(ingress -> !outbids(ingress, Optional.empty()))
                .thenComparing(ObjectKey::of))
        .map(this::whyUnserved);
  }

  /** For a URL that leads to no load balancer. */
  Link nowhere() {
    if (isAddress()) {
      return Link.broken(
          "address",
          "UnknownAddress",
          "No load balancer" + within() + " publishes " + url.host() + ".",
          "Put the host's name into the URL, or name the load balancer with --load-balancer.");
    }
    return unknownHost(INGRESS);
  }

  Link unknownHost(String link) {
    Set<String> hosts =
        routing.ingresses().stream()
            .flatMap(each -> Routes.hostsOf(each).stream())
            .collect(Collectors.toSet());
    hosts.remove(url.host());
    return Link.broken(
        link,
        "UnknownHost",
        "No Ingress" + within() + " has a rule for host " + url.host() + ".",
        Spelling.nearest(url.host(), hosts)
            .map(near -> "There is one for " + near + "; correct the URL or that rule.")
            .orElse(
                "Add one"
                    + routing
                        .limitedTo()
                        .map(unused -> ", or name its namespace with -n.")
                        .orElse(".")));
  }

  private String within() {
    return routing.limitedTo().map(namespace -> " of namespace " + namespace).orElse("");
  }

  private boolean isAddress() {
    return view.live() && Addresses.isIp(url.host());
  }

  private List<String> byAddress() {
    Seen<LoadBalancer> all = view.lookup().list(LoadBalancer.class, "");
    if (!all.isDenied()) {
      return all.items().stream()
          .filter(each -> each.statusOrEmpty().addresses().stream().anyMatch(this::isHost))
          .sorted(Comparator.comparing(each -> !FrontLinks.listensOn(each.statusOrEmpty(), url)))
          .map(each -> each.getMetadata().getName())
          .toList();
    }
    return routing.tables().stream()
        .filter(table -> routing.addresses(ObjectKey.of(table)).anyMatch(this::isHost))
        .flatMap(table -> table.loadBalancers().stream())
        .distinct()
        .toList();
  }

  private boolean isHost(String address) {
    return address.equals(url.host())
        || Cidr.address(address)
            .filter(ip -> Cidr.address(url.host()).equals(Optional.of(ip)))
            .isPresent();
  }

  private Front front(String name) {
    Seen<LoadBalancer> object =
        routing.inferred()
            ? view.lookup()
                .list(RouteTable.class, view.namespace())
                .denial()
                .map(Seen::<LoadBalancer>denied)
                .orElseThrow()
            : view.lookup().get(LoadBalancer.class, name);
    return Front.of(name, object, routing.tables());
  }

  private int bestRank(List<RouteTable> tables) {
    return tables.stream().mapToInt(this::rank).min().orElse(NO_MATCH);
  }

  private int rank(RouteTable table) {
    return rank(
        table.getSpec().routes().stream()
            .map(RouteTableSpec.Rule::host)
            .collect(Collectors.toSet()));
  }

  private int rank(Ingress ingress) {
    return rank(Routes.hostsOf(ingress));
  }

  private int rank(Set<String> hosts) {
    List<Host> candidates = url.candidates();
    return IntStream.range(0, candidates.size())
        .filter(i -> hosts.contains(candidates.get(i).name()))
        .findFirst()
        .orElse(NO_MATCH);
  }

  /** Whether it names a longer path of the request than the winner, or nothing wins. */
  private boolean outbids(Ingress ingress, Optional<Route> winner) {
    int toBeat = winner.map(route -> route.match().path().stem().length()).orElse(-1);
    return IngressPaths.of(ingress).stream()
        .filter(path -> url.candidates().stream().anyMatch(host -> host.name().equals(path.host())))
        .anyMatch(path -> path.stem().length() > toBeat && path.covers(url.path()));
  }

  private Link whyUnserved(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    Optional<Problem> refusal =
        routing.tables().stream()
            .filter(table -> ObjectKey.of(table).equals(key))
            .flatMap(table -> table.statusOrEmpty().problems().stream())
            .findFirst();
    Seen<IngressClass> classes = view.lookup().list(IngressClass.class, "");
    ObjectStore store = new ObjectStore();
    classes.items().forEach(store::store);
    Optional<Problem> known =
        refusal
            .or(
                () ->
                    Unadopted.problem(ingress, store, view.live())
                        .filter(unused -> !classes.isDenied()))
            .or(
                () ->
                    ClassSelection.rivalry(ingress, store)
                        .filter(unused -> !ingress.getFinalizers().isEmpty()));
    if (known.isPresent()) {
      return Link.broken(INGRESS, known.get());
    }
    Link operator = OperatorLink.of(view);
    return operator.breaks()
        ? operator
        : Link.broken(
                INGRESS,
                "NotAdopted",
                "Portico has not taken on Ingress "
                    + key
                    + ClassSelection.className(ingress)
                        .map(name -> ", of class " + name)
                        .orElse(", which names no class")
                    + ".",
                "Check that the class is Portico's, and read "
                    + Words.kubectl("describe ingress", ingress)
                    + ".")
            .with(classes.denial().stream().toList());
  }
}
