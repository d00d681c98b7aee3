package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.nio.file.Path;
import java.util.Map;

/** The operator and one {@code portico haproxy}, under the RBAC of kubernetes/. */
final class PorticoController implements Controller {
  private static final String POD = "haproxy-0";

  private final Cluster cluster;
  private final Path operatorKubeconfig;
  private final Path haproxyKubeconfig;
  private final int port = Processes.freePort();
  private PorticoProcess operator;
  private PorticoProcess haproxy;

  PorticoController(ControlPlane controlPlane) {
    cluster = controlPlane.cluster();
    String server = "https://127.0.0.1:" + controlPlane.port();
    operatorKubeconfig = controlPlane.kubeconfigOf("portico-operator", server);
    haproxyKubeconfig = controlPlane.kubeconfigOf("portico-haproxy", server);
    // No access log, as Traefik has none by default.
    applyClass("");
    addReadyPod();
  }

  @Override
  public String title() {
    return "Portico";
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void claimClass() {
    IngressClass ours = Manifests.ingressClass(Sites.CLASS, Sites.CLASS);
    cluster.deleteAndWait(ours);
    cluster.apply(ours);
  }

  @Override
  public void start() {
    startOperator();
    haproxy =
        new PorticoProcess(
            Sites.LOGS,
            haproxyKubeconfig,
            Map.of(),
            "haproxy",
            "--load-balancer=" + Sites.CLASS,
            "--pod-name=" + POD,
            "--state-directory=" + Processes.scratchDirectory(),
            "--http-port=" + port,
            "--https-port=" + Processes.freePort());
  }

  @Override
  public void addFilteredSite() {
    cluster.apply(FilteredSite.ingress());
  }

  @Override
  public void settle(Sites sites) {
    sites.awaitAddresses();
  }

  @Override
  public void stop() {
    operator.close();
    haproxy.close();
  }

  PorticoProcess operator() {
    return operator;
  }

  PorticoProcess haproxy() {
    return haproxy;
  }

  /** Changes a setting that needs a reload, and waits for that. */
  void reload(int round) {
    double before = haproxy.metric("portico_haproxy_reloads_total");
    applyClass(", trustedProxies: [198.51.100." + round + "]");
    Cluster.eventually(
        () -> assertThat(haproxy.metric("portico_haproxy_reloads_total")).isGreaterThan(before));
  }

  private void applyClass(String more) {
    cluster.apply(
        Manifests.loadBalancerClass(
            Sites.CLASS,
            "haproxy: {accessLog: false, publishedAddresses: [" + Rig.ADDRESS + "]" + more + "}"));
  }

  void restartOperator() {
    operator.close();
    startOperator();
  }

  private void startOperator() {
    operator =
        new PorticoProcess(
            Sites.LOGS, operatorKubeconfig, Map.of("POD_NAME", "operator-0"), "operator");
  }

  /** There is no kubelet, and the operator believes only the reports of ready pods. */
  private void addReadyPod() {
    Pod pod = Manifests.haproxyPod(POD, Sites.CLASS);
    cluster.apply(pod);
    cluster.setStatus(pod, Rig.readyOn(Rig.ADDRESS));
  }
}
