package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.api.FirstReleaseForm;
import dev.portico.api.LoadBalancer;
import dev.portico.api.ResourceVersions;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.RouteTableStatus.Claim;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.proxy.config.ConfigSources;
import dev.portico.proxy.config.PemBundle;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PasswordFile;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.UrlTargets;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Watches the cluster, queues each change, and answers look-ups from the caches. */
final class ProxyCaches implements ConfigSources {
  private final String loadBalancer;
  private final ChangeQueue queue;
  private final ExternalNameResolver externalNames;
  private final boolean preferIpv4;
  private final String namespace;
  private final WatchCache<RouteTable> tables;
  private final WatchCache<Secret> secrets;
  private final CacheIndex<ObjectKey, EndpointSlice> slicesByService;
  private final Set<ObjectKey> awaiting = ConcurrentHashMap.newKeySet();

  /** Every guess asks for its file, which may have a mebibyte. */
  private final Map<String, ParsedPasswords> passwordFiles = new ConcurrentHashMap<>();

  private record ParsedPasswords(String version, PasswordFile file) {}

  ProxyCaches(
      ProxyProcess.Identity identity,
      Watches watches,
      ChangeQueue queue,
      ExternalNameResolver externalNames,
      boolean preferIpv4) {
    this.loadBalancer = identity.loadBalancer();
    this.namespace = identity.namespace();
    this.queue = queue;
    this.externalNames = externalNames;
    this.preferIpv4 = preferIpv4;
    tables = watches.add(WatchSpec.of(RouteTable.class).prunedBy(this::prune));
    secrets =
        watches.add(
            WatchSpec.of(Secret.class).inNamespace(namespace).labelled(StoredNames.KEY_PAIR_LABEL));
    WatchCache<EndpointSlice> slices =
        watches.add(WatchSpec.of(EndpointSlice.class).prunedBy(ServiceEndpoints::prune));
    slicesByService = slices.index(slice -> EndpointSliceFields.serviceOf(slice).stream().toList());

    tables.listen(this::tableChanged);
    tables.onListed(queue::listed);
    secrets.listen(change -> queue.keyPair(change.key().name()));
    secrets.listen(change -> passwordFiles.remove(change.key().name()));
    slices.listen(
        change ->
            change
                .versions()
                .flatMap(slice -> EndpointSliceFields.serviceOf(slice).stream())
                .forEach(queue::service));
    // A deletion changes nothing: the last settings stay.
    watches
        .add(WatchSpec.of(LoadBalancer.class).named(loadBalancer))
        .listen(change -> change.after().map(LoadBalancer::getSpec).ifPresent(queue::loadBalancer));
  }

  /** Starting from the list's revision keeps a restarted container's report from going back. */
  void synced() {
    queue.synced(tables.revision());
  }

  /** Whether the operator waits for a report. */
  boolean isAwaited() {
    return !awaiting.isEmpty();
  }

  @Override
  public Set<IpPort> endpoints(RouteTarget.Endpoints target) {
    return allowed(
        target,
        ServiceEndpoints.usable(
            slicesByService.get(target.service()), target.portName(), preferIpv4));
  }

  @Override
  public Set<IpPort> endpoints(RouteTarget.External target) {
    return allowed(target, externalNames.endpoints(target));
  }

  @Override
  public Optional<PasswordFile> passwords(String copyName) {
    return secrets
        .get(new ObjectKey(namespace, copyName))
        .map(
            secret ->
                passwordFiles
                    .compute(
                        copyName,
                        (unused, known) ->
                            known != null
                                    && known
                                        .version()
                                        .equals(secret.getMetadata().getResourceVersion())
                                ? known
                                : new ParsedPasswords(
                                    secret.getMetadata().getResourceVersion(),
                                    PasswordFile.ofLines(secret.getData())))
                    .file());
  }

  @Override
  public Optional<Parsed<PemBundle>> keyPair(String copyName) {
    return secrets
        .get(new ObjectKey(namespace, copyName))
        .map(secret -> PemBundle.parse(copyName, text(secret, "tls.crt"), text(secret, "tls.key")));
  }

  private Set<IpPort> allowed(RouteTarget target, Set<IpPort> found) {
    if (!target.profile().connection().fromUrl()) {
      return found;
    }
    Set<IpPort> apiServer = new HashSet<>();
    List.of(true, false)
        .forEach(
            ipv4 ->
                apiServer.addAll(
                    ServiceEndpoints.usable(
                        slicesByService.get(UrlTargets.API_SERVICE), "https", ipv4)));
    IpAddress.parse(System.getenv("KUBERNETES_SERVICE_HOST"))
        .ifPresent(address -> apiServer.add(new IpPort(address, 443)));
    return UrlTargets.allowed(target, found, apiServer, namespace);
  }

  private void tableChanged(WatchEvent<RouteTable> change) {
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
    long revision = awaited.map(ResourceVersions::of).orElse(0L);
    if (change.alters(
        table -> isOurs(table) ? List.of(table.getSpec(), table.claims()) : List.of())) {
      queue.table(
          change.key(),
          ours.map(table -> ParsedRouteTable.onHaproxy(table, loadBalancer)),
          revision);
    } else {
      queue.reached(revision);
    }
  }

  private boolean isOurs(RouteTable table) {
    return table.getSpec() != null && !table.hostsOn(loadBalancer).isEmpty();
  }

  private void prune(RouteTable table) {
    table.getMetadata().setManagedFields(List.of());
    table.getMetadata().setOwnerReferences(List.of());
    table.getMetadata().setAnnotations(Map.of());
    table.getMetadata().setLabels(Map.of());
    RouteTableStatus status = table.statusOrEmpty();
    if (isOurs(table)) {
      table.setSpec(FirstReleaseForm.removed(table.getSpec()));
      List<StatusCondition> programmed =
          StatusCondition.find(status.conditions(), RouteTableStatus.PROGRAMMED).stream().toList();
      List<Claim> claims = table.getSpec().claims().isEmpty() ? status.claims() : List.of();
      table.setStatus(new RouteTableStatus(claims, List.of(), programmed));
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
