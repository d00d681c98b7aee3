package dev.portico.dataplane.haproxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StatusCondition;
import dev.portico.api.core.Slices;
import dev.portico.dataplane.haproxy.plan.Endpoint;
import dev.portico.dataplane.haproxy.plan.PemBundle;
import dev.portico.dataplane.haproxy.plan.Sources;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.routing.Member;
import dev.portico.routing.Parsed;
import dev.portico.routing.Target;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Turns the watches into entries for the inbox, and answers the plan's look-ups from their caches.
 */
final class Feed implements Sources {
  private final String loadBalancer;
  private final Inbox inbox;
  private final ExternalNames externalNames;
  private final boolean preferIpv4;
  private final String namespace;
  private final WatchCache<RouteTable> tables;
  private final WatchCache<Secret> secrets;
  private final Index<ObjectKey, EndpointSlice> slicesByService;
  private final Set<ObjectKey> awaiting = ConcurrentHashMap.newKeySet();

  Feed(
      DataPlane.Identity identity,
      Watches watches,
      Inbox inbox,
      ExternalNames externalNames,
      boolean preferIpv4) {
    this.loadBalancer = identity.loadBalancer();
    this.namespace = identity.namespace();
    this.inbox = inbox;
    this.externalNames = externalNames;
    this.preferIpv4 = preferIpv4;
    tables = watches.add(WatchSpec.of(RouteTable.class).prunedBy(this::prune));
    secrets =
        watches.add(
            WatchSpec.of(Secret.class).inNamespace(namespace).labelled(Names.KEY_PAIR_LABEL));
    WatchCache<EndpointSlice> slices =
        watches.add(WatchSpec.of(EndpointSlice.class).prunedBy(EndpointSlices::prune));
    slicesByService = slices.index(slice -> Slices.serviceOf(slice).stream().toList());

    tables.listen(this::tableChanged);
    secrets.listen(change -> inbox.keyPair(change.key().name()));
    slices.listen(
        change ->
            change
                .versions()
                .flatMap(slice -> Slices.serviceOf(slice).stream())
                .forEach(inbox::service));
    // A deletion changes nothing: the last settings stay.
    watches
        .add(WatchSpec.of(LoadBalancer.class).named(loadBalancer))
        .listen(change -> change.after().map(LoadBalancer::getSpec).ifPresent(inbox::loadBalancer));
  }

  /** Starting from the list's revision keeps a restarted container's report from going back. */
  void synced() {
    inbox.synced(tables.revision());
  }

  /** Whether the operator waits for a report. */
  boolean isAwaited() {
    return !awaiting.isEmpty();
  }

  @Override
  public Set<Endpoint> endpoints(Target.Endpoints target) {
    return EndpointSlices.usable(
        slicesByService.get(target.service()), target.portName(), preferIpv4);
  }

  @Override
  public Set<Endpoint> endpoints(Target.External target) {
    return externalNames.endpoints(target);
  }

  @Override
  public Optional<Parsed<PemBundle>> keyPair(String copyName) {
    return secrets
        .get(new ObjectKey(namespace, copyName))
        .map(secret -> PemBundle.parse(copyName, text(secret, "tls.crt"), text(secret, "tls.key")));
  }

  private void tableChanged(Change<RouteTable> change) {
    if (change.versions().noneMatch(this::isOurs)) {
      return;
    }
    Optional<RouteTable> ours = change.after().filter(this::isOurs);
    Optional<RouteTable> awaited = ours.filter(RouteTable::awaitsDataPlane);
    if (awaited.isPresent()) {
      awaiting.add(change.key());
    } else {
      awaiting.remove(change.key());
    }
    inbox.member(
        change.key(),
        ours.map(table -> Member.onHaproxy(table, loadBalancer)),
        awaited.map(Revisions::of).orElse(0L));
  }

  private boolean isOurs(RouteTable table) {
    return !table.statusOrEmpty().hostsOn(loadBalancer).isEmpty();
  }

  private void prune(RouteTable table) {
    table.getMetadata().setManagedFields(List.of());
    table.getMetadata().setOwnerReferences(List.of());
    table.getMetadata().setAnnotations(Map.of());
    table.getMetadata().setLabels(Map.of());
    RouteTableStatus status = table.statusOrEmpty();
    if (isOurs(table)) {
      List<StatusCondition> programmed =
          StatusCondition.find(status.conditions(), RouteTableStatus.PROGRAMMED).stream().toList();
      table.setStatus(new RouteTableStatus(status.claims(), List.of(), programmed));
    } else {
      table.setSpec(null);
      table.setStatus(RouteTableStatus.EMPTY);
    }
  }

  private static String text(Secret secret, String key) {
    return new String(
        Base64.getMimeDecoder().decode(secret.getData().getOrDefault(key, "")), US_ASCII);
  }
}
