package dev.portico.operator.addresspool.announcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import dev.portico.testing.Cluster;
import dev.portico.testing.InProcessClient;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AnnouncedConditionIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final Condition ANNOUNCED =
      new Condition(
          "2026-01-01T00:00:00Z", "By a node.", null, "Announced", "True", "example.com/Heard");

  private final InProcessClient subject = new InProcessClient(RIG.controlPlane, 1000);

  @AfterEach
  void stop() {
    subject.close();
  }

  @Test
  void isSetAndWithdrawn() {
    Service set = AnnouncedCondition.write(subject.api, create("kept"), Optional.of(ANNOUNCED));
    assertThat(CLUSTER.reread(set).getStatus().getConditions()).containsExactly(ANNOUNCED);

    AnnouncedCondition.write(subject.api, set, Optional.empty());
    assertThat(CLUSTER.reread(set).getStatus().getConditions()).isEmpty();
  }

  @Test
  void aDeletedServiceIsALostRace() {
    Service stale = create("deleted");
    CLUSTER.deleteAndWait(stale);

    assertThat(failureOfWriting(stale)).contains(FailureKind.CONFLICT);
  }

  @Test
  void aNewServiceOfTheSameNameDoesNotGetTheOldOnesCondition() {
    Service stale = create("remade");
    CLUSTER.deleteAndWait(stale);
    Service remade = create("remade");

    assertThat(failureOfWriting(stale)).contains(FailureKind.CONFLICT);
    assertThat(CLUSTER.reread(remade).getStatus().getConditions()).isEmpty();
  }

  private Optional<FailureKind> failureOfWriting(Service service) {
    return Optional.ofNullable(
            catchThrowable(
                () -> AnnouncedCondition.write(subject.api, service, Optional.of(ANNOUNCED))))
        .flatMap(ApiFailure::causeOf)
        .map(ApiFailure::kind);
  }

  private static Service create(String name) {
    Service service =
        PoolManifests.service(CLUSTER.namespace("announced") + "/" + name, "type: ClusterIP");
    CLUSTER.apply(service);
    return CLUSTER.reread(service);
  }
}
