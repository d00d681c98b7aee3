package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.api.core.Services;
import dev.portico.net.IpAddress;
import dev.portico.testing.Cluster;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TenantLoad;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a change costs is counted in passes of the reconcilers, which no machine's speed alters. */
class NoisyTenantIT {
  private static Rig rig;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    rig = new Rig("NoisyTenantIT");
    cluster = rig.cluster;
    rig.addClass("noisy", Rig.HAPROXY);
    rig.startHaproxy("noisy");
  }

  @AfterAll
  static void stop() throws Exception {
    rig.close();
  }

  @Test
  void oneMoreIngressOnASharedTlsHostWakesNoOther() {
    List<HasMetadata> objects =
        TenantLoad.PATHS_ON_ONE_HOST.objects(cluster.namespace("shared"), "noisy", 41);
    Ingress last = (Ingress) objects.get(objects.size() - 1);
    objects.subList(0, objects.size() - 1).forEach(cluster::apply);
    objects.stream()
        .filter(each -> each instanceof Ingress && each != last)
        .forEach(each -> cluster.awaitReady((Ingress) each));
    double before = settledPasses("ingress");

    cluster.apply(last);
    cluster.awaitReady(last);
    cluster.deleteAndWait(last);

    assertThat(settledPasses("ingress") - before).isBetween(2.0, 25.0);
  }

  @Test
  void announcedServicesAreLeftAloneUntilTheirAgentFallsSilent() {
    cluster.apply(PoolManifests.pool("idle", "addresses: [198.19.98.1-198.19.98.9]"));
    Service service = PoolManifests.balanced(cluster.namespace("idle") + "/web");
    cluster.apply(service);
    awaitReason(service, "NoEligibleNode");
    cluster.apply(new NodeBuilder().withNewMetadata().withName("node1").endMetadata().build());
    awaitReason(service, "NoAgent");

    IpAddress address =
        IpAddress.parse(PoolManifests.addresses(cluster.reread(service)).get(0)).orElseThrow();
    cluster.apply(
        new AnnouncerReport("node1", Set.of(), Map.of(address, AnnouncerRole.HOLDING))
            .toLease(Cluster.SYSTEM, Instant.now()));
    awaitReason(service, "Announced");
    double before = settledPasses("announcement");
    awaitReason(service, "AnnouncerSilent");

    // Its Lease expires, it falls silent, the grace period ends, and the write comes back.
    assertThat(passes("announcement") - before).isLessThanOrEqualTo(6);
  }

  private static void awaitReason(Service service, String reason) {
    eventually(
        () ->
            assertThat(
                    Services.condition(
                            cluster.reread(service), AddressPoolNames.ANNOUNCED_CONDITION)
                        .map(each -> each.getReason()))
                .contains(reason));
  }

  private static double settledPasses(String controller) {
    AtomicReference<Double> last = new AtomicReference<>(-1.0);
    await()
        .pollInterval(Duration.ofSeconds(1))
        .atMost(Duration.ofMinutes(1))
        .until(() -> last.getAndSet(passes(controller)).equals(last.get()));
    return last.get();
  }

  private static double passes(String controller) {
    return rig.operator().metric("reconciliations_success_total", "\"" + controller + "\"");
  }
}
