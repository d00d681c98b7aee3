package dev.portico.kube;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import org.junit.jupiter.api.Test;

class ElectionIT {
  @Test
  void onlyTheLeaderReconcilesAndTheStandbyTakesOver() throws Exception {
    try (Rig rig = new Rig("election")) {
      PorticoProcess leader = rig.operator();
      eventually(() -> assertThat(leader.log("Leading as")).hasSize(1));
      PorticoProcess standby = rig.startOperator("operator-1").awaitReady();
      rig.addClass("first", "haproxy: {}");
      rig.cluster.awaitCondition("first", "Accepted", "Accepted");
      assertThat(standby.log("Leading as")).isEmpty();

      leader.stop();
      assertThat(lease(rig))
          .as("cut short, not left to expire")
          .matches(
              lease ->
                  lease.getLeaseDurationSeconds() == 1
                      || lease.getHolderIdentity().equals("operator-1"));
      assertThat(leader.log()).isNotEmpty().allMatch(line -> line.contains(" INFO "));
      rig.addClass("second", "haproxy: {}");
      rig.cluster.awaitCondition("second", "Accepted", "Accepted");

      rig.startOperator().awaitReady();
      standby.close();
      rig.addClass("third", "haproxy: {}");
      rig.cluster.awaitCondition("third", "Accepted", "Accepted");
      assertThat(lease(rig).getHolderIdentity()).isEqualTo("operator-0");
    }
  }

  private static LeaseSpec lease(Rig rig) {
    return rig.cluster.own(Lease.class, "portico-operator").getSpec();
  }
}
