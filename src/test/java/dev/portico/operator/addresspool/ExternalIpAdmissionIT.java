package dev.portico.operator.addresspool;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static dev.portico.testing.PoolManifests.pool;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.AddressPool;
import dev.portico.testing.Cluster;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExternalIpAdmissionIT {
  static final String POLICY = "kubernetes/external-ip-policy";
  private static final String OUTSIDE = "is in no AddressPool that allows external IPs";

  private final Cluster cluster = Rig.shared().cluster;
  private final Service earlier = service("admit-a/earlier", "externalIPs: [198.19.99.199]");
  private final AddressPool[] pools = {
    pool(
        "admit-a",
        "addresses: [198.19.99.161-198.19.99.170, '2001:db8:ad::5-2001:db8:ad::1:9'],"
            + " allowExternalIPs: true, allowedNamespaces: [admit-a]"),
    pool("admit-all", "addresses: [198.19.99.171], allowExternalIPs: true, assignment: OnRequest"),
    pool("admit-none", "addresses: [198.19.99.172], assignment: OnRequest")
  };

  @AfterEach
  void removeAll() {
    cluster.kubectl("", "delete", "--kustomize", POLICY).orThrow();
    eventually(() -> admit("admit-b", "198.19.99.199"));
    cluster.delete(earlier);
    cluster.deleteAndWait(pools);
  }

  @Test
  void refusesExactlyTheNewExternalIpsThatNoPoolAllows() {
    cluster.namespace("admit-a");
    cluster.namespace("admit-b");
    cluster.apply(earlier);
    cluster.kubectl("", "apply", "--kustomize", POLICY).orThrow();
    eventually(() -> refuse("admit-b", "198.19.99.171", OUTSIDE));
    admit("admit-b", "");
    cluster.apply(service("admit-a/earlier", "externalIPs: [198.19.99.199], ports: [{port: 81}]"));
    cluster.apply(pools);
    eventually(
        () -> {
          refuse("admit-a", "198.19.99.199", "198.19.99.199 " + OUTSIDE);
          admit("admit-a", "198.19.99.161, 198.19.99.170, 198.19.99.171, '2001:db8:ad::ffff'");
        });

    admit("admit-b", "");
    admit("admit-b", "198.19.99.171");
    refuse(
        "admit-b", "198.19.99.161", "AddressPool admit-a, which does not allow namespace admit-b");
    for (String outside :
        List.of("198.19.99.160", "198.19.99.172", "2001:db8:ad::4", "::ffff:198.19.99.161")) {
      refuse("admit-a", "198.19.99.161, '" + outside + "'", outside + " " + OUTSIDE);
    }
    cluster.apply(service("admit-a/earlier", "externalIPs: [198.19.99.199, 198.19.99.162]"));
    assertThatThrownBy(
            () -> cluster.apply(service("admit-a/earlier", "externalIPs: [198.19.99.198]")))
        .hasMessageContaining(OUTSIDE);

    cluster.delete(earlier);
    cluster.deleteAndWait(pools[0], pools[1]);
    eventually(() -> refuse("admit-b", "198.19.99.171", OUTSIDE));
    cluster.deleteAndWait(pools[2]);
    steadily(Duration.ofSeconds(1), () -> refuse("admit-b", "198.19.99.171", OUTSIDE));
    admit("admit-b", "");
  }

  private void admit(String namespace, String addresses) {
    cluster
        .client()
        .resource(service(namespace + "/tried", "externalIPs: [" + addresses + "]"))
        .dryRun()
        .create();
  }

  private void refuse(String namespace, String addresses, String message) {
    assertThatThrownBy(() -> admit(namespace, addresses)).hasMessageContaining(message);
  }
}
