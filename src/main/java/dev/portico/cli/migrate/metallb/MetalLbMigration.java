package dev.portico.cli.migrate.metallb;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.Conditions;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.manifest.UntypedObject;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.migrate.source.WorkloadContainer;
import dev.portico.cli.plan.OfflineAllocator;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds MetalLB's objects, converts its pools, and tries the Services under them. */
public final class MetalLbMigration {
  static final String POOL = "IPAddressPool";
  static final String LAYER2 = "L2Advertisement";
  static final String BGP = "BGPAdvertisement";
  private static final String USUAL_NAMESPACE = "metallb-system";
  private static final String VERSION = "metallb.io/v1beta1";

  private final Conversion result;
  private final MigrationSource source;

  private MetalLbMigration(Conversion result, MigrationSource source) {
    this.result = result;
    this.source = source;
  }

  public static void addTo(Conversion result, MigrationSource source) {
    MetalLbMigration migration = new MetalLbMigration(result, source);
    Optional<WorkloadContainer> controller =
        source.containers(USUAL_NAMESPACE).stream()
            .filter(each -> each.image().matches("(.*/)?metallb[-/]controller"))
            .findFirst();
    List<UntypedObject> objects =
        migration.objects(
            controller
                .map(each -> each.workload().getMetadata().getNamespace())
                .orElse(USUAL_NAMESPACE));
    if (objects.isEmpty()) {
      return;
    }
    result.found.add("MetalLB with " + Wording.count(ofKind(POOL, objects).count(), "pool"));
    objects.stream()
        .filter(each -> !List.of(POOL, LAYER2).contains(each.kind()))
        .forEach(each -> result.problems.add(bgp(each.field(""))));
    List<ObjectNode> pools = migration.pools(objects);
    Optional<WorkloadContainer.Flag> ownClass =
        controller
            .map(each -> each.flags().get("lb-class"))
            .filter(flag -> !flag.value().isEmpty());
    if (ownClass.isPresent()) {
      migration.ofOwnClass(ownClass.get(), pools);
    } else if (!pools.isEmpty()) {
      migration.tryServices(pools);
      migration.holdBack(controller, pools);
    }
    result.manifests.addAll(pools);
  }

  static Problem bgp(ObjectField field) {
    return Reason.NOT_CONVERTIBLE.at(
        field,
        "Portico does not speak BGP, so this is not carried over",
        "Keep MetalLB's speakers for it, or route the addresses to the nodes another way");
  }

  private List<UntypedObject> objects(String namespace) {
    ReadResult<UntypedObject> pools = source.untyped(VERSION, POOL);
    if (pools.isDenied()) {
      return List.of();
    }
    List<UntypedObject> objects = new ArrayList<>(pools.items());
    Stream.of(LAYER2, BGP, "BFDProfile", "Community")
        .forEach(kind -> objects.addAll(source.untyped(VERSION, kind).items()));
    ReadResult<UntypedObject> peers = source.untyped("metallb.io/v1beta2", "BGPPeer");
    objects.addAll((peers.unknownKind() ? source.untyped(VERSION, "BGPPeer") : peers).items());
    source.untyped(VERSION, "AddressPool").items().stream()
        .flatMap(LegacyPools::of)
        .forEach(objects::add);
    // A release that reads the objects no longer reads the ConfigMap.
    if (ofKind(POOL, objects).findAny().isEmpty()) {
      source.configMaps(namespace).stream()
          .filter(map -> map.getData().getOrDefault(LegacyPools.KEY, "").contains("address-pools"))
          .forEach(map -> objects.addAll(LegacyPools.of(map, result.problems)));
    }
    return objects;
  }

  private List<ObjectNode> pools(List<UntypedObject> objects) {
    Function<String, List<MetalLbSpecs.Advertisement>> read =
        kind ->
            ofKind(kind, objects)
                .flatMap(
                    each ->
                        MetalLbSpecs.read(each, MetalLbSpecs.Advertisement.class, result.problems)
                            .stream())
                .toList();
    List<MetalLbSpecs.Advertisement> layer2 = read.apply(LAYER2);
    List<MetalLbSpecs.Advertisement> bgp = read.apply(BGP);
    Map<String, ObjectNode> pools = new TreeMap<>();
    for (UntypedObject old : ofKind(POOL, objects).toList()) {
      if (pools.containsKey(old.key().name())) {
        result.problems.add(
            Reason.NOT_CONVERTIBLE.at(
                old.field("metadata.name"),
                "another pool has this name, and an AddressPool has no namespace, so it is left"
                    + " out",
                "Rename one of the two"));
        continue;
      }
      MetalLbSpecs.read(old, MetalLbSpecs.Pool.class, result.problems)
          .flatMap(
              pool ->
                  new PoolConversion(old, result.problems)
                      .manifest(
                          pool,
                          layer2.stream().filter(each -> each.covers(old)).toList(),
                          bgp.stream().anyMatch(each -> each.covers(old)),
                          source))
          .ifPresent(manifest -> pools.put(old.key().name(), manifest));
    }
    return List.copyOf(pools.values());
  }

  /** What the allocator would say once it has taken over. */
  private void tryServices(List<ObjectNode> manifests) {
    List<AddressPool> pools =
        manifests.stream()
            .map(each -> Conversion.JSON.convertValue(each, AddressPool.class))
            .toList();
    pools.forEach(
        pool -> pool.getMetadata().setCreationTimestamp(Conditions.timestamp(source.now())));
    result.problems.addAll(
        OfflineAllocator.problems(
            pools, source.list(Service.class, "").items(), Optional.empty(), source.now()));
  }

  /** Two allocators must not serve the same Services. */
  private void holdBack(Optional<WorkloadContainer> controller, List<ObjectNode> pools) {
    if (controller.isEmpty()) {
      result.problems.add(
          Reason.ASSUMED.withoutObject(
              "MetalLB's controller was not found, so the pools take over its Services once they"
                  + " are applied",
              "If it runs, stop it first"));
    } else if (controller.get().replicas().orElse(1) > 0) {
      pools.forEach(pool -> pool.withObject("/spec").put("serveClassless", false));
      ObjectKey key = ObjectKey.of(controller.get().workload());
      result.problems.add(
          Reason.LEFT_FOR_CUTOVER.at(
              ObjectField.of(controller.get().workload(), "spec.replicas"),
              "MetalLB's controller runs, so the pools have serveClassless: false and leave its"
                  + " Services alone",
              "To hand them over, run `kubectl scale deployment "
                  + key.name()
                  + " --namespace "
                  + key.namespace()
                  + " --replicas=0`, and then this command again"));
    }
  }

  private void ofOwnClass(WorkloadContainer.Flag flag, List<ObjectNode> pools) {
    pools.forEach(pool -> pool.withObject("/spec").put("serveClassless", false));
    result.problems.add(
        Reason.NOT_CARRIED_OVER.at(
            flag.field(),
            "MetalLB's Services have the class "
                + ObjectField.quote(flag.value())
                + ", which cannot change, so the pools do not take them over",
            "Create each again with `loadBalancerClass: "
                + AddressPoolNames.LOAD_BALANCER_CLASS
                + "`, and its address in portico.dev/addresses"));
  }

  private static Stream<UntypedObject> ofKind(String kind, List<UntypedObject> objects) {
    return objects.stream().filter(each -> each.kind().equals(kind));
  }
}
