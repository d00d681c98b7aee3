package dev.portico.cli.explain.url;

import dev.portico.api.ExternalNameFault;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The links from each of a rule's backends to its pods.
 *
 * @param table empty for the class's default backend
 */
record ShareLinks(
    DiagnosisContext context,
    VisibleRoutes visible,
    LoadBalancerView loadBalancer,
    Optional<ObjectKey> table) {

  /**
   * The links of all backends, in their order.
   *
   * @param noneServes whether there are backends, and none has an endpoint
   */
  record Result(List<ChainLink> links, boolean noneServes) {}

  Result of(List<BackendShare> shares) {
    List<ChainLink> links = new ArrayList<>();
    boolean noneServes = !shares.isEmpty();
    for (int i = 0; i < shares.size(); i++) {
      BackendShare share = shares.get(i);
      List<ChainLink> own =
          share.backend() == null
              ? List.of(ClosedRoute.ofShare(table.orElseThrow(), i, loadBalancer, visible))
              : BackendLinks.of(context, loadBalancer, share.backend());
      noneServes &= share.backend() == null || own.stream().anyMatch(ShareLinks::lacksEndpoints);
      for (ChainLink link : own) {
        ChainLink named = shares.size() > 1 ? withShare(link, share) : link;
        links.add(link.name().equals(BackendLinks.SERVICE) ? named.with(share.settings()) : named);
      }
    }
    return new Result(links, noneServes);
  }

  private static ChainLink withShare(ChainLink link, BackendShare share) {
    if (link.breaks()) {
      return link.withSummary(link.summary() + " That is " + share.share() + " of the requests.");
    }
    return link.name().equals(BackendLinks.SERVICE)
        ? link.withSummary(share.share() + " (weight " + share.weight() + "): " + link.summary())
        : link;
  }

  static boolean lacksEndpoints(ChainLink link) {
    return link.name().equals(BackendLinks.ENDPOINTS)
        && link.reason() != null
        && !ExternalNameFault.STALE.code().equals(link.reason());
  }
}
