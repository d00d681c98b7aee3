package dev.portico.bench;

import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.problem.ConditionTypes;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.TenantLoad;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.stream.DoubleStream;

/** A new control plane with Portico, idle until a tenant's objects are created in it. */
final class LoadedCluster implements AutoCloseable {
  private static final String TENANT = "noisy";

  final ControlPlane controlPlane = new ControlPlane(Sites.LOGS);
  final Cluster cluster = controlPlane.cluster();
  final PorticoController portico = new PorticoController(controlPlane);

  private volatile Ingress last;

  LoadedCluster() throws InterruptedException {
    portico.claimClass();
    portico.start();
    // The first Ingress pays for what is set up once.
    cluster.namespace("first");
    create(TenantLoad.CERTIFICATES.objects("first", Sites.CLASS, 1));
    cluster.namespace(TENANT);
    awaitIdle();
  }

  static List<HasMetadata> objects(TenantLoad load, int size) {
    return load.objects(TENANT, Sites.CLASS, size);
  }

  /** One at a time, as kubectl does. */
  void create(List<HasMetadata> objects) {
    for (HasMetadata object : objects) {
      cluster.client().resource(object).create();
      last = object instanceof Ingress ingress ? ingress : last;
    }
  }

  /**
   * Until Portico's processes have done next to nothing for two seconds, and every table is ready.
   */
  void awaitIdle() throws InterruptedException {
    for (int glance = 0; glance < 300; glance++) {
      double before = DoubleStream.of(cpuSeconds()).sum();
      Thread.sleep(2000);
      if (DoubleStream.of(cpuSeconds()).sum() - before < 0.06 && allAreReady()) {
        return;
      }
    }
    throw new AssertionError("Portico was still busy, or a table not ready, after ten minutes");
  }

  /** Whether the tenant's last Ingress has yet to get its address. */
  boolean isCatchingUp() {
    return last != null && cluster.addresses(last).isEmpty();
  }

  /** Of the operator, of the supervisor, and of all of its HAProxy processes, ended ones too. */
  double[] cpuSeconds() {
    long supervisor = portico.haproxy().pid();
    double running =
        ProcessHandle.of(supervisor).stream()
            .flatMap(ProcessHandle::children)
            .flatMap(child -> child.info().totalCpuDuration().stream())
            .mapToDouble(time -> time.toMillis() / 1000.0)
            .sum();
    return new double[] {
      BenchMachine.cpuTime(portico.operator().pid()).toMillis() / 1000.0,
      BenchMachine.cpuTime(supervisor).toMillis() / 1000.0,
      running + BenchMachine.endedChildrenSeconds(supervisor)
    };
  }

  @Override
  public void close() {
    portico.stop();
    controlPlane.close();
  }

  private boolean allAreReady() {
    List<RouteTable> tables =
        cluster.client().resources(RouteTable.class).inAnyNamespace().list().getItems();
    return tables.stream()
            .allMatch(
                table ->
                    StatusCondition.holds(table.statusOrEmpty().conditions(), ConditionTypes.READY))
        && tables.size()
            == cluster
                .client()
                .network()
                .v1()
                .ingresses()
                .inAnyNamespace()
                .list()
                .getItems()
                .size();
  }
}
