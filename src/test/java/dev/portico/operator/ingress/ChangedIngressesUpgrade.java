package dev.portico.operator.ingress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The changelog's check before an upgrade, on a cluster that the first release serves. */
class ChangedIngressesUpgrade {
  private static final String CLASS = "changes";
  private static final String NGINX = "nginx.ingress.kubernetes.io/";

  @TempDir Path folder;

  @Test
  void itListsJustTheIngressesThatChange() throws Exception {
    try (Rig rig = new Rig("changed-ingresses", PorticoBuild.firstRelease())) {
      Cluster cluster = rig.cluster;
      rig.addClass(
          CLASS,
          Rig.HAPROXY
              + ", domains: [{domain: wild.test, namespaces: [shop]}, {domain: pay.wild.test}]");
      cluster.namespace("shop");
      Service guarded = Manifests.service("shop", "guarded");
      guarded.getMetadata().getAnnotations().put("konghq.com/plugins", "key-auth");
      cluster.apply(Manifests.service("shop", "web"), guarded);
      List<Ingress> ingresses = ingresses().map(cluster::apply).toList();
      Cluster.eventually(
          () ->
              assertThat(ingresses.stream().map(cluster::table))
                  .isNotEmpty()
                  .allMatch(table -> table != null && table.getStatus() != null));

      Path objects =
          dump(cluster, "objects", "ingresses,ingressclasses,loadbalancerclasses,services");
      Path tables = dump(cluster, "tables", "routetables");
      String plan = InProcessCli.run("", "plan", "-f", objects.toString(), "-o", "json").out();
      String command =
          "jq -r --slurpfile objects %s --slurpfile tables %s -f hack/changed-ingresses.jq"
              .formatted(objects, tables);
      String listed = Processes.run(plan, List.of(command.split(" "))).orThrow();

      assertThat(listed.lines().map(line -> line.replaceFirst("shop/(.*)\t(\\w+):.*", "$1 $2")))
          .containsExactlyInAnyOrder(
              "canary NowActs",
              "challenge ChallengeNowOpen",
              "closed NowActs",
              "forced NowActs",
              "forced NowRedirected",
              "misspelt InvalidAnnotation",
              "off NowServed",
              "pattern InvalidPath",
              "plain NowActs",
              "redirect NowRedirected",
              "refused NoFallThrough",
              "service ProtectionNotEnforced",
              "sibling HostClosed",
              "wildcard PinnedElsewhere");
    }
  }

  private static Stream<TestIngress> ingresses() {
    return Stream.of(
        site("plain").annotated(NGINX + "proxy-body-size", "8m"),
        site("closed").annotated(NGINX + "auth-tls-secret", "shop/ca"),
        named("sibling").route("closed.test", "/api", "web"),
        named("canary").route("plain.test", "/new", "web").annotated(NGINX + "canary", "true"),
        site("challenge")
            .route("challenge.test", "/.well-known/acme-challenge/a", "web")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24"),
        site("forced").annotated(NGINX + "force-ssl-redirect", "true"),
        site("misspelt").annotated("portico.dev/https-redirect", "yes"),
        site("off").annotated("alb.ingress.kubernetes.io/auth-type", "none"),
        site("pattern").route("pattern.test", "ImplementationSpecific", "/a/(.+)", "web"),
        site("redirect").tls("later").annotated("portico.dev/https-redirect", "true"),
        named("refused").route("a.wild.test", "ImplementationSpecific", "/a(/|$)(.*)", "web"),
        named("wildcard").route("*.wild.test", "/", "web"),
        named("service").route("service.test", "/", "guarded"));
  }

  private static TestIngress site(String name) {
    return named(name).route(name + ".test", "/", "web");
  }

  private static TestIngress named(String name) {
    return TestIngress.named("shop", name).ofClass(CLASS);
  }

  private Path dump(Cluster cluster, String name, String kinds) throws IOException {
    return Files.writeString(
        folder.resolve(name + ".json"),
        cluster.kubectl("", "get", kinds, "-A", "-o", "json").orThrow());
  }
}
