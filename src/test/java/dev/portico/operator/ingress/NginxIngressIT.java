package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.testing.ClientAuthority;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * What ingress-nginx's annotations name reaches the pods through the operator, and follows each
 * change.
 */
class NginxIngressIT {
  private static final String NAME = "from-nginx";
  private static final String NGINX = "nginx.ingress.kubernetes.io/";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  /** Of the password pä:ss, for each library that checks one. */
  private static final List<String> HASHES =
      List.of(
          "$apr1$YdWtToKm$JGmIiIb3GsoGWXnpkU0KY0",
          "$1$oqlKhKJv$HhExjLd19wDtRyr.JeuNK1",
          "$5$VqD5mohevmpp1DNB$zGReCJGDPlm12VX9fi2kHE.m7Dd0TnOGyC9JKBUt1c9",
          "$6$Een9yLhyWwL97Zhg$JuNBPtrpWDZ7dJYK8Wgvgr/f2stJcts2LVI72v4n/Lpqsq1FNFOYLUqN9I2gPLKwonLsg5FvVd6Y1BQXzI9/R/",
          "$2y$05$abcdefghijklmnopqrstuudtY5L58DJw/vZi5DBaPop8khzotnulK");

  private static HaproxyProcess haproxy;

  @BeforeAll
  static void start() {
    CLUSTER.namespace(NAME);
    CLUSTER.apply(configMap("nginx", ""));
    RIG.addClass(
        NAME, Rig.HAPROXY + ", ingressNginx: {configMap: {namespace: " + NAME + ", name: nginx}}");
    RIG.addBackend(NAME, "web");
    haproxy = RIG.startHaproxy(NAME);
  }

  @AfterAll
  static void stop() {
    haproxy.close();
  }

  @Test
  void passwordsFollowTheirSecretAndAreInNoTable() {
    Ingress ingress =
        ingress("passwords")
            .annotated(NGINX + "auth-type", "basic")
            .annotated(NGINX + "auth-secret", "users")
            .build();
    CLUSTER.apply(ingress);
    haproxy.awaitAnswer("passwords.test", "/", "503");
    Function<String, String> as =
        user -> haproxy.http("passwords.test", "/").password(user, "pä:ss").send().outcome();

    Secret secret =
        secret(
            "users",
            Map.of(
                "auth",
                IntStream.range(0, HASHES.size())
                    .mapToObj(i -> "user" + i + ":" + HASHES.get(i))
                    .collect(Collectors.joining("\n"))));
    CLUSTER.apply(secret);
    eventually(
        () ->
            assertThat(IntStream.range(0, HASHES.size()).mapToObj(i -> as.apply("user" + i)))
                .containsOnly("web"));
    assertThat(CLUSTER.table(ingress).getSpec().toString())
        .contains("users")
        .doesNotContain(HASHES.get(0));

    CLUSTER.apply(secret("users", Map.of("auth", "user1:" + HASHES.get(1))));
    eventually(() -> assertThat(Stream.of("user0", "user1").map(as)).containsExactly("401", "web"));

    CLUSTER.delete(secret);
    eventually(() -> assertThat(as.apply("user1")).isEqualTo("503"));

    ObjectKey copy =
        new ObjectKey(Cluster.SYSTEM, StoredNames.passwordsCopy(ObjectKey.of(secret), false));
    assertThat(CLUSTER.get(Secret.class, copy)).isNotNull();
    CLUSTER.deleteAndWait(ingress);
    eventually(() -> assertThat(CLUSTER.get(Secret.class, copy)).isNull());
  }

  @Test
  void aSecretWithAKeyForEachUserAndARevocationListAreRead() throws IOException {
    ClientAuthority authority = new ClientAuthority("clients");
    ClientAuthority.Client revoked = authority.client("CN=eve");
    CLUSTER.apply(
        secret(
            "both",
            Map.of(
                "ca.crt",
                authority.pem(),
                "ca.crl",
                authority.revoking(revoked),
                "ann",
                HASHES.get(0))),
        ingress("mutual")
            .annotated(NGINX + "auth-tls-secret", "both")
            .annotated(NGINX + "auth-type", "basic")
            .annotated(NGINX + "auth-secret", "both")
            .annotated(NGINX + "auth-secret-type", "auth-map")
            .build());

    eventually(
        () ->
            assertThat(
                    Stream.of(authority.client("CN=ann"), revoked)
                        .map(
                            client ->
                                haproxy
                                    .https("mutual.test", "/")
                                    .tlsContext(client.context())
                                    .password("ann", "pä:ss")
                                    .send()
                                    .outcome()))
                .containsExactly("web", "400"));
  }

  @Test
  void configMapsAreFollowedAndWithoutTheControllersItsProtectionsStay() {
    Ingress ingress =
        ingress("maps")
            .annotated(NGINX + "custom-headers", "headers")
            .annotated(NGINX + "proxy-buffering", "on")
            .build();
    CLUSTER.apply(ingress);
    haproxy.awaitAnswer("maps.test", "/", "web");

    CLUSTER.apply(
        configMap("headers", "X-Team: shop"),
        configMap("nginx", "denylist-source-range: 192.0.2.7"));
    Supplier<String> denied =
        () -> haproxy.http("maps.test", "/").from("192.0.2.7").send().outcome();
    eventually(
        () ->
            assertThat(haproxy.http("maps.test", "/").send().header("x-team") + denied.get())
                .isEqualTo("shop403"));
    eventually(
        () ->
            assertThat(CLUSTER.table(ingress).getStatus().problems())
                .extracting(Problem::severity)
                .containsExactly(Problem.Severity.NOTE));
    assertThat(
            StatusCondition.holds(
                CLUSTER.table(ingress).getStatus().conditions(), ConditionTypes.SETTINGS_APPLIED))
        .isTrue();

    CLUSTER.delete(configMap("nginx", ""));
    eventually(() -> assertThat(CLUSTER.table(ingress).frozenBy()).isPresent());
    assertThat(denied.get()).isEqualTo("403");

    CLUSTER.apply(configMap("nginx", ""));
    eventually(() -> assertThat(denied.get()).isEqualTo("web"));
  }

  @Test
  void anOlderCanaryWaitsForItsMainIngressAndAnAuthUrlForItsService() {
    RIG.addBackend(NAME, "next");
    Ingress canary =
        TestIngress.named(NAME, "canary")
            .ofClass(NAME)
            .route("main.test", "/", "next")
            .annotated(NGINX + "canary", "true")
            .annotated(NGINX + "canary-weight", "100")
            .build();
    CLUSTER.apply(canary);
    eventually(
        () ->
            assertThat(CLUSTER.table(canary).getStatus().problems())
                .extracting(Problem::reason)
                .containsExactly("NoMainRoute"));

    Ingress main =
        ingress("main")
            .annotated(NGINX + "auth-url", "http://auth." + NAME + ".svc.cluster.local/")
            .build();
    CLUSTER.apply(main);
    haproxy.awaitAnswer("main.test", "/", "500");
    RIG.addBackend(NAME, "auth");

    haproxy.awaitAnswer("main.test", "/", "next");
    eventually(
        () ->
            assertThat(
                    Stream.of(main, canary)
                        .flatMap(each -> CLUSTER.table(each).getStatus().problems().stream()))
                .isEmpty());
  }

  private static TestIngress ingress(String name) {
    return TestIngress.named(NAME, name).ofClass(NAME).route(name + ".test", "/", "web");
  }

  private static ConfigMap configMap(String name, String data) {
    return Manifests.parse(
        ConfigMap.class, "metadata: {namespace: %s, name: %s}\ndata: {%s}", NAME, name, data);
  }

  private static Secret secret(String name, Map<String, String> entries) {
    SecretBuilder secret =
        new SecretBuilder().withNewMetadata().withNamespace(NAME).withName(name).endMetadata();
    entries.forEach(
        (key, value) ->
            secret.addToData(key, Base64.getEncoder().encodeToString(value.getBytes(UTF_8))));
    return secret.build();
  }
}
