package dev.portico.bench;

import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Traefik with its Ingress provider, a file provider for one route, and no log of requests. */
final class Traefik implements Controller {
  private static final String AT_ONCE = "--providers.providersThrottleDuration=1ms";

  /** The ways in which it is set up. */
  enum Setting {
    DEFAULT("Traefik"),
    BEST("Traefik, 1 ms throttle", AT_ONCE),
    PUBLISHING(
        "Traefik, 1 ms throttle, publishing addresses",
        AT_ONCE,
        "--providers.kubernetesingress.ingressendpoint.ip=" + Rig.ADDRESS);

    private final String title;
    private final List<String> flags;

    Setting(String title, String... flags) {
      this.title = title;
      this.flags = List.of(flags);
    }
  }

  private final Cluster cluster;
  private final Setting setting;
  private final int port = Processes.freePort();
  private final PlainHaproxy backend;
  private final Path files = Processes.scratchDirectory();
  private Process process;

  Traefik(Cluster cluster, Setting setting, PlainHaproxy backend) {
    this.backend = backend;
    this.cluster = cluster;
    this.setting = setting;
  }

  /** Reads the directory's files, and does not call home. The caller may add flags. */
  static List<String> command(int port, Path files) {
    return new ArrayList<>(
        List.of(
            "traefik",
            "--global.checkNewVersion=false",
            "--global.sendAnonymousUsage=false",
            "--entryPoints.web.address=:" + port,
            "--providers.file.directory=" + files));
  }

  @Override
  public String title() {
    return setting.title;
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void claimClass() {
    IngressClass its =
        Manifests.parse(
            IngressClass.class,
            "metadata: {name: %s}\nspec: {controller: traefik.io/ingress-controller}",
            Sites.CLASS);
    cluster.deleteAndWait(its);
    cluster.apply(its);
  }

  @Override
  public void start() {
    List<String> command = command(port, files);
    command.add("--providers.kubernetesingress=true");
    command.addAll(setting.flags);
    process =
        Processes.start(
            Sites.LOGS.resolve("traefik.log"),
            Map.of("KUBECONFIG", cluster.kubeconfig().toString()),
            command);
  }

  @Override
  public void addFilteredSite() throws IOException {
    Files.writeString(files.resolve("filtered.yaml"), FilteredSite.traefikConfiguration(backend));
  }

  @Override
  public void settle(Sites sites) {
    if (setting == Setting.PUBLISHING) {
      sites.awaitAddresses();
    }
  }

  @Override
  public void stop() {
    Processes.kill(process);
  }
}
