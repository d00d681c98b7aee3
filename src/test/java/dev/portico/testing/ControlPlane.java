package dev.portico.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A real etcd and kube-apiserver with kubernetes/ installed. There are no nodes, and no controllers
 * unless they are started.
 */
public final class ControlPlane implements AutoCloseable {
  /** The name in the certificate that the API server presents to aggregated APIs. */
  public static final String FRONT_PROXY = "front-proxy";

  private static final String ADMIN_TOKEN = UUID.randomUUID().toString();

  private final Path directory;
  private final Path logs;
  private final List<String> flags;
  private final String etcdUrl = "http://127.0.0.1:" + Processes.freePort();
  private final String peerUrl = "http://127.0.0.1:" + Processes.freePort();
  private final int port = Processes.freePort();
  private final Cluster cluster;
  private Process etcd;
  private Process apiServer;
  private Process controllers;

  /** The flags are the API server's, beyond the usual ones. */
  public ControlPlane(Path logs, String... flags) {
    this(PorticoBuild.WORKING_TREE, logs, flags);
  }

  ControlPlane(PorticoBuild build, Path logs, String... flags) {
    this.flags = List.of(flags);
    this.logs = logs;
    directory = Processes.scratchDirectory();
    TestCertificates.Issued signer = TestCertificates.rsa("service-accounts");
    write("sa.key", signer.keyPem());
    write("sa.crt", signer.certificatePem());
    TestCertificates.Issued frontProxy = TestCertificates.ec(FRONT_PROXY);
    write("front-proxy.key", frontProxy.keyPem());
    write("front-proxy.crt", frontProxy.certificatePem());
    write("tokens.csv", ADMIN_TOKEN + ",admin,1,system:masters\n");
    startEtcd();
    cluster = Cluster.of(kubeconfig("https://127.0.0.1:" + port, ADMIN_TOKEN));
    startApiServer();
    install(build);
  }

  public Cluster cluster() {
    return cluster;
  }

  public int port() {
    return port;
  }

  public void install() {
    install(PorticoBuild.WORKING_TREE);
  }

  private void install(PorticoBuild build) {
    cluster
        .kubectl("", "apply", "--server-side", "--kustomize", build.file("kubernetes"))
        .orThrow();
    cluster.awaitCrds();
  }

  public Path adminKubeconfig(String server) {
    return kubeconfig(server, ADMIN_TOKEN);
  }

  /** With exactly the rights that kubernetes/ gives the account. */
  public Path kubeconfigOf(String serviceAccount, String server) {
    return kubeconfig(
        server,
        cluster
            .kubectl("", "create", "token", serviceAccount, "--namespace", Cluster.SYSTEM)
            .orThrow()
            .strip());
  }

  public void startEtcd() {
    etcd =
        Processes.start(
            logs.resolve("etcd.log"),
            Map.of(),
            List.of(
                "etcd",
                "--data-dir=" + directory.resolve("etcd"),
                "--listen-client-urls=" + etcdUrl,
                "--advertise-client-urls=" + etcdUrl,
                "--listen-peer-urls=" + peerUrl));
  }

  public void stopEtcd() {
    Processes.kill(etcd);
  }

  /**
   * Those that act on deletions, and those that turn a Deployment and a Service into pods and
   * slices.
   */
  public void startControllers() {
    controllers =
        Processes.start(
            logs.resolve("kube-controller-manager.log"),
            Map.of(),
            List.of(
                "kube-controller-manager",
                "--kubeconfig=" + cluster.kubeconfig(),
                "--controllers=garbagecollector,namespace,deployment,replicaset,endpointslice",
                "--leader-elect=false",
                "--kube-api-qps=200",
                "--secure-port=0"));
  }

  public void backUpEtcd() {
    stopEtcd();
    Processes.run(
            "",
            List.of(
                "cp",
                "-a",
                directory.resolve("etcd").toString(),
                directory.resolve("backup").toString()))
        .orThrow();
    startEtcd();
    Cluster.eventually(() -> cluster.kubectl("", "get", "--raw", "/readyz").orThrow());
  }

  /** Takes etcd back to the backup's revision, with the API server stopped meanwhile. */
  public void restoreEtcd() throws IOException {
    Processes.kill(apiServer);
    stopEtcd();
    Files.move(directory.resolve("etcd"), directory.resolve("undone"));
    Files.move(directory.resolve("backup"), directory.resolve("etcd"));
    startEtcd();
    startApiServer();
  }

  /** Makes every earlier resource version unusable: in etcd, and in the server's watch cache. */
  public void compact() {
    String revision = cluster.client().namespaces().list().getMetadata().getResourceVersion();
    Processes.run("", List.of("etcdctl", "--endpoints", etcdUrl, "compact", "--physical", revision))
        .orThrow();
    Processes.kill(apiServer);
    startApiServer();
  }

  @Override
  public void close() {
    cluster.client().close();
    Stream.ofNullable(controllers).forEach(Processes::kill);
    Processes.kill(apiServer);
    Processes.kill(etcd);
  }

  private void startApiServer() {
    apiServer =
        Processes.start(
            logs.resolve("kube-apiserver.log"),
            Map.of(),
            Stream.concat(
                    Stream.of(
                        "kube-apiserver",
                        "--etcd-servers=" + etcdUrl,
                        "--cert-dir=" + directory,
                        "--secure-port=" + port,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=192.0.2.1",
                        "--token-auth-file=" + directory.resolve("tokens.csv"),
                        "--authorization-mode=RBAC",
                        "--enable-aggregator-routing",
                        "--proxy-client-cert-file=" + directory.resolve("front-proxy.crt"),
                        "--proxy-client-key-file=" + directory.resolve("front-proxy.key"),
                        "--service-account-key-file=" + directory.resolve("sa.crt"),
                        "--service-account-signing-key-file=" + directory.resolve("sa.key"),
                        "--service-account-issuer=https://kubernetes.default.svc",
                        "--service-cluster-ip-range=198.18.0.0/16,2001:db8:5::/112",
                        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement"),
                    flags.stream())
                .toList());
    Cluster.eventually(() -> cluster.kubectl("", "get", "--raw", "/readyz").orThrow());
  }

  private Path kubeconfig(String server, String token) {
    return write(
        "kubeconfig-" + UUID.randomUUID(),
        """
        apiVersion: v1
        kind: Config
        current-context: test
        clusters: [{name: test, cluster: {server: "%s", insecure-skip-tls-verify: true}}]
        users: [{name: test, user: {token: "%s"}}]
        contexts: [{name: test, context: {cluster: test, user: test}}]
        """
            .formatted(server, token));
  }

  private Path write(String name, String content) {
    try {
      return Files.writeString(directory.resolve(name), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
