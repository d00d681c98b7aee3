package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;

/**
 * A control plane and the real operator, under the RBAC of kubernetes/ and behind a {@link
 * FaultProxy}. The rig plays the kubelet: it runs {@code portico haproxy} and reports it as a pod.
 */
public final class Rig implements AutoCloseable {
  public static final String ADDRESS = "192.0.2.1";

  /** The haproxy section of a class whose pods run here. */
  public static final String HAPROXY = "haproxy: {publishedAddresses: [" + ADDRESS + "]}";

  private static Rig shared;

  public final ControlPlane controlPlane;
  public final Cluster cluster;
  public final FaultProxy proxy;

  private final Path logs;
  private final Path operatorKubeconfig;
  private final Path haproxyKubeconfig;
  private final Deque<AutoCloseable> started = new ArrayDeque<>();
  private PorticoBuild build;
  private PorticoProcess operator;

  /** A running {@code portico haproxy}, and its stand-in Pod. */
  public record HaproxyProcess(
      PorticoProcess process, Pod pod, int httpPort, int httpsPort, Cluster cluster)
      implements AutoCloseable {
    public HttpCall http(String host, String path) {
      return HttpCall.to(ADDRESS, httpPort).host(host).path(path);
    }

    public HttpCall https(String host, String path) {
      return HttpCall.to(ADDRESS, httpsPort).tls(host).host(host).path(path);
    }

    /** The backend's name, or the status. */
    public String get(String host, String path) {
      return http(host, path).send().outcome();
    }

    public void awaitAnswer(String host, String path, String outcome) {
      Cluster.eventually(() -> assertThat(get(host, path)).isEqualTo(outcome));
    }

    @Override
    public void close() {
      process.close();
      cluster.delete(pod);
    }
  }

  public Rig(String name) {
    this(name, PorticoBuild.WORKING_TREE);
  }

  /** Starts with that build's manifests and operator. */
  public Rig(String name, PorticoBuild build) {
    this.build = build;
    logs = Processes.LOGS.resolve(name + "-" + System.currentTimeMillis());
    controlPlane = closeLater(new ControlPlane(build, logs));
    cluster = controlPlane.cluster();
    proxy = closeLater(new FaultProxy(controlPlane.port()));
    operatorKubeconfig = controlPlane.kubeconfigOf("portico-operator", proxy.url());
    haproxyKubeconfig =
        controlPlane.kubeconfigOf("portico-haproxy", "https://127.0.0.1:" + controlPlane.port());
    startOperator();
  }

  /** For tests that keep to namespaces and classes of their own, and leave the operator running. */
  public static synchronized Rig shared() {
    if (shared == null) {
      shared = new Rig("shared");
    }
    return shared;
  }

  public PorticoProcess operator() {
    return operator;
  }

  /** Under the same name each time, as a restarted container. */
  public PorticoProcess startOperator() {
    operator = startOperator("operator-0");
    return operator;
  }

  public PorticoProcess startOperator(String podName) {
    return closeLater(
        new PorticoProcess(
            build,
            logs,
            operatorKubeconfig,
            Map.of("POD_NAME", podName, "PORTICO_CLOUD_SWITCH_DELAY", "1s"),
            "operator"));
  }

  /** As a rollout does: the working tree's manifests, then its operator, then the old one's end. */
  public void upgrade() {
    PorticoProcess old = operator;
    controlPlane.install();
    build = PorticoBuild.WORKING_TREE;
    operator = startOperator("operator-upgraded").awaitReady();
    old.stop();
  }

  /** A LoadBalancerClass and an IngressClass of one name. */
  public void addClass(String name, String spec) {
    cluster.apply(Manifests.loadBalancerClass(name, spec), Manifests.ingressClass(name, name));
  }

  /** A Service whose one endpoint answers with the Service's name. */
  public EchoBackend addBackend(String namespace, String name) {
    cluster.apply(Manifests.service(namespace, name));
    return addEndpoint(new ObjectKey(namespace, name), "http", name);
  }

  public EchoBackend addEndpoint(ObjectKey service, String portName, String answer) {
    EchoBackend backend = closeLater(EchoBackend.start(answer, "192.0.2.2"));
    cluster.apply(Manifests.endpoints(service, portName, backend.address(), backend.port()));
    return backend;
  }

  public HaproxyProcess startHaproxy(String loadBalancer) {
    return startHaproxy(loadBalancer, PorticoBuild.WORKING_TREE);
  }

  public HaproxyProcess startHaproxy(String loadBalancer, PorticoBuild version) {
    int http = Processes.freePort();
    int https = Processes.freePort();
    Pod pod = addPod(loadBalancer, "{}");
    PorticoProcess process =
        closeLater(
            new PorticoProcess(
                version,
                logs,
                haproxyKubeconfig,
                Map.of(),
                "haproxy",
                "--load-balancer",
                loadBalancer,
                "--pod-name",
                pod.getMetadata().getName(),
                "--state-directory",
                Processes.scratchDirectory().toString(),
                "--http-port",
                Integer.toString(http),
                "--https-port",
                Integer.toString(https)));
    process.awaitReady();
    setStatus(pod, readyOn(ADDRESS));
    return new HaproxyProcess(process, pod, http, https, cluster);
  }

  public static String readyOn(String nodeAddress) {
    return "{hostIP: " + nodeAddress + ", conditions: [{type: Ready, status: 'True'}]}";
  }

  /** A pod of the load balancer that nothing runs. */
  public Pod addPod(String loadBalancer, String status) {
    Pod pod = Manifests.haproxyPod("haproxy-" + Processes.freePort(), loadBalancer);
    cluster.apply(pod);
    setStatus(pod, status);
    return pod;
  }

  public void setStatus(HasMetadata object, String status) {
    cluster.setStatus(object, status);
  }

  @Override
  public void close() throws Exception {
    while (!started.isEmpty()) {
      started.pop().close();
    }
  }

  private <T extends AutoCloseable> T closeLater(T resource) {
    started.push(resource);
    return resource;
  }
}
