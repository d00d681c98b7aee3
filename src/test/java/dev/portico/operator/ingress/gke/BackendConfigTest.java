package dev.portico.operator.ingress.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.CdnSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.ServiceBackend;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteTarget;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BackendConfigTest {
  private static final String SERVED = "shop/web:http";
  private static final String IAP =
      "iap: {enabled: true, oauthclientCredentials: {secretName: oauth}}";
  private static final Map<String, String> PROVIDERS =
      Map.of("haproxy", GkeShop.HAPROXY, "global", GkeShop.GLOBAL, "regional", GkeShop.REGIONAL);

  @ParameterizedTest
  @ValueSource(strings = {"haproxy", "global"})
  void settingsAreStoredOncePerPort(String provider) {
    GkeShop shop =
        new GkeShop(PROVIDERS.get(provider))
            .configured(
                "timeoutSec: 40, connectionDraining: {drainingTimeoutSec: 60}, sessionAffinity:"
                    + " {affinityType: GENERATED_COOKIE, affinityCookieTtlSec: 50},"
                    + " customRequestHeaders: {headers: ['X-Client: {client_ip_address}']},"
                    + " customResponseHeaders: {headers: ['X-Url:a:b', 'X-Empty:']}");
    shop.cluster.put(shop.ingress.route("other.test", "/a", "web"));

    assertThat(shop.reasons()).isEmpty();
    assertThat(shop.settings().traffic())
        .isEqualTo(
            new Traffic(
                40,
                60,
                new Affinity(AffinityType.COOKIE, 50),
                List.of(new Header("X-Client", "{client_ip_address}")),
                List.of(new Header("X-Url", "a:b"), new Header("X-Empty", ""))));
  }

  @Test
  void portNameWinsOverNumberAndNumberOverDefault() {
    GkeShop shop = new GkeShop(GkeShop.HAPROXY).configured("timeoutSec: 5");

    shop.serviceAnnotated(
        GkeShop.BACKEND_CONFIG, "{\"default\": \"absent\", \"ports\": {\"80\": \"config\"}}");
    assertThat(shop.settings().traffic().timeoutSeconds()).isEqualTo(5);
    shop.serviceAnnotated(
        GkeShop.BACKEND_CONFIG, "{\"ports\": {\"80\": \"absent\", \"http\": \"config\"}}");
    assertThat(shop.settings().traffic().timeoutSeconds()).isEqualTo(5);
    shop.serviceAnnotated(GkeShop.BACKEND_CONFIG, "{\"ports\": {\"htp\": \"config\"}}");
    assertThat(shop.table().backends()).isEmpty();
    assertThat(shop.messages()).contains("has no port \"htp\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"default": config}                   | is not valid JSON at line 1, column
          {"default": "config"} x               | is not valid JSON at line 1, column
          {"default": "a", "default": "config"} | is not valid JSON at line 1, column
          {"defualt": "config"}                 | has the unknown key "defualt"
          {}                                    | does not hold names
          {"ports": ["config"]}                 | does not hold names
          config                                | is not valid JSON
          []                                    | is not a JSON object
          ''                                    | is not a JSON object
          {"default": "absent"}                 | BackendConfig shop/absent does not exist
          """)
  void aConfigThatCannotBeFoundClosesTheRoute(String annotation, String fault) {
    GkeShop shop =
        new GkeShop(GkeShop.HAPROXY)
            .configured("")
            .serviceAnnotated(GkeShop.BACKEND_CONFIG, annotation);

    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.messages())
        .contains("Service shop/web, metadata.annotations[" + GkeShop.BACKEND_CONFIG + "]", fault);

    shop.cluster.withClass("waivedProtections: [" + GkeShop.BACKEND_CONFIG + "]");
    assertThat(shop.answer()).isEqualTo(SERVED);
    assertThat(shop.reasons()).containsExactly("ProtectionWaived");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          haproxy  | iap: {enabled: true}                                | BackendConfig.iap
          global   | iap: {enabled: true}                                | BackendConfig.iap
          haproxy  | securityPolicy: {name: armor}                       | BackendConfig.securityPolicy
          regional | securityPolicy: {name: armor}                       | BackendConfig.securityPolicy
          global   | cdn: {enabled: true, signedUrlKeys: [{keyName: a}]} | BackendConfig.cdn.signedUrlKeys
          """)
  void protectionFailsClosedUnlessWaived(String provider, String spec, String waiver) {
    GkeShop shop = new GkeShop(PROVIDERS.get(provider)).configured(spec);
    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.reasons()).containsExactly("ProtectionNotEnforced");
    assertThat(shop.messages()).contains(waiver);

    GkeShop waived =
        new GkeShop(PROVIDERS.get(provider) + ", waivedProtections: [" + waiver + "]")
            .configured(spec);
    assertThat(waived.answer()).isEqualTo(SERVED);
    assertThat(waived.reasons()).containsExactly("ProtectionWaived");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          haproxy  | cdn: {enabled: true}                                      | NoEffect      | spec.cdn:
          regional | cdn: {enabled: true}                                      | NoEffect      | spec.cdn:
          haproxy  | logging: {enable: true}                                   | NoEffect      | spec.logging:
          haproxy  | timeoutSec: 100000                                        | NoEffect      | at most 86400
          haproxy  | retries: 3                                                | NoEffect      | "retries"
          haproxy  | customRequestHeaders: {headers: ["A:{client_city}"]}      | NoEffect      | leaves client_city empty
          regional | customRequestHeaders: {headers: ["A:b"]}                  | NoEffect      | customRequestHeaders
          global   | cdn: {enabled: true, requestCoalescing: false}            | NoEffect      | requestCoalescing
          global   | healthCheck: {timeoutSec: 20}                             | NoEffect      | cut to the interval
          global   | timeoutSec: 99999999999                                   | InvalidConfig | spec.timeoutSec
          global   | sessionAffinity: {affinityType: STICKY}                   | InvalidConfig | GENERATED_COOKIE
          global   | logging: {enable: true, sampleRate: 2}                    | InvalidConfig | sampleRate
          global   | customRequestHeaders: {headers: ["X-Goog-A:b"]}           | InvalidConfig | reserves
          haproxy  | customRequestHeaders: {headers: ["A"]}                    | InvalidConfig | no colon
          haproxy  | customRequestHeaders: {headers: ["A:b", "a:c"]}           | InvalidConfig | headers[1]
          haproxy  | customRequestHeaders: {headers: ["A:b{c"]}                | InvalidConfig | position 2
          haproxy  | customResponseHeaders: {headers: ["Content-Length:1"]}    | InvalidConfig | manages itself
          haproxy  | healthCheck: {requestPath: "/a b"}                        | InvalidConfig | requestPath
          """)
  void anyOtherFaultIsReportedAndTheRouteServes(
      String provider, String spec, String reason, String said) {
    GkeShop shop = new GkeShop(PROVIDERS.get(provider)).configured(spec);

    assertThat(shop.answer()).isEqualTo(SERVED);
    assertThat(shop.reasons()).containsExactly(reason);
    assertThat(shop.messages()).startsWith("BackendConfig shop/config, spec").contains(said);
  }

  @Test
  void whatIsSwitchedOffNeedsNoProvider() {
    GkeShop shop =
        new GkeShop(GkeShop.HAPROXY)
            .configured("iap: {enabled: false}, cdn: {enabled: false}, securityPolicy: {name: ''}");

    assertThat(shop.reasons()).isEmpty();
    assertThat(shop.table().backends()).isEmpty();
  }

  @Test
  void headersHaveLessRoomOnHaproxy() {
    String spec = "customResponseHeaders: {headers: ['A:a', 'B:" + "b".repeat(3000) + "']}";

    assertThat(new GkeShop(GkeShop.GLOBAL).configured(spec).settings().traffic().responseHeaders())
        .hasSize(2);
    GkeShop shop = new GkeShop(GkeShop.HAPROXY).configured(spec);
    assertThat(shop.settings().traffic().responseHeaders()).hasSize(1);
    assertThat(shop.messages()).contains("headers[1]", "2048");
  }

  @Test
  void iapFollowsItsSecretAndNeverStoresIt() {
    GkeShop shop = new GkeShop(GkeShop.GLOBAL + ", waivedProtections: ['*']").configured(IAP);
    assertThat(shop.answer()).isEqualTo("503");

    shop.cluster.put(Manifests.oauthClient("shop", "oauth", "first-secret"));
    CloudBackend.Iap first = shop.settings().cloud().iap();
    assertThat(first.clientId()).isEqualTo("client.example");
    assertThat(shop.table().toString()).doesNotContain("first-secret");

    shop.cluster.put(Manifests.oauthClient("shop", "oauth", "second-secret"));
    assertThat(shop.settings().cloud().iap().copyName()).isNotEqualTo(first.copyName());

    shop.configured(IAP + ", cdn: {enabled: true}");
    assertThat(shop.settings().cloud().cdn()).isNull();
    assertThat(shop.reasons()).containsExactly("InvalidConfig");
  }

  @Test
  void haproxyKeepsAProtectedRouteClosedWhileItMovesToTheCloud() {
    GkeShop shop = new GkeShop(GkeShop.GLOBAL);
    Supplier<RouteTarget> onHaproxy =
        () ->
            ParsedRouteTable.onHaproxy(shop.cluster.table("shop/shop"), "old")
                .routes()
                .get(new Host("shop.test"))
                .get(0)
                .mainTarget();
    assertThat(onHaproxy.get()).isInstanceOf(RouteTarget.Endpoints.class);

    shop.configured("securityPolicy: {name: armor}");

    assertThat(shop.answer()).isEqualTo(SERVED);
    assertThat(onHaproxy.get()).isEqualTo(RouteTarget.UNAVAILABLE);
  }

  @Test
  void aProtectedPathThatIsInvalidDoesNotFallToAnOpenRule() {
    GkeShop shop = new GkeShop(GkeShop.HAPROXY).configured("timeoutSec: 5");
    shop.cluster
        .services("shop", "open")
        .put(
            TestIngress.named("shop", "admin")
                .route("admin.test", "/", "open")
                .route("admin.test", "ImplementationSpecific", "/admin/.*", "web"));
    assertThat(shop.cluster.answer("admin.test", "/admin/a")).isEqualTo("shop/open:http");

    shop.configured(IAP);

    assertThat(shop.cluster.answer("admin.test", "/admin/a")).isEqualTo("503");
  }

  @Test
  void cdnGetsItsDefaultsAndIsOffWhileFaulty() {
    GkeShop shop =
        new GkeShop(GkeShop.GLOBAL)
            .configured(
                "cdn: {enabled: true}, securityPolicy: {name: armor}, logging: {enable: true,"
                    + " sampleRate: 0.5}");
    assertThat(shop.settings().cloud())
        .extracting(CloudBackend::cdn, CloudBackend::securityPolicy, CloudBackend::logging)
        .containsExactly(
            new CdnSettings(
                "CACHE_ALL_STATIC",
                new CdnSettings.CacheKey(true, true, true, List.of(), List.of()),
                3600,
                3600,
                86400,
                true,
                List.of(),
                86400,
                0,
                List.of()),
            "armor",
            new CloudBackend.Logging(true, 0.5));

    shop.configured(
        "cdn: {enabled: true, cacheMode: USE_ORIGIN_HEADERS, cachePolicy: {includeHost: true}}");
    assertThat(shop.settings().cloud().cdn())
        .extracting(
            CdnSettings::defaultTtlSeconds, CdnSettings::maxTtlSeconds, CdnSettings::cacheKey)
        .containsExactly(
            null, null, new CdnSettings.CacheKey(true, false, false, List.of(), List.of()));

    shop.configured("cdn: {enabled: true, negativeCachingPolicy: [{code: 500, ttl: 5}]}");
    assertThat(shop.settings().cloud().cdn()).isNull();
    assertThat(shop.reasons()).containsExactly("InvalidConfig", "NoEffect");
  }

  @Test
  void appProtocolsSetsTheProtocolOrClosesTheRoute() {
    GkeShop shop =
        new GkeShop(GkeShop.HAPROXY)
            .serviceAnnotated("cloud.google.com/app-protocols", "{\"http\": \"HTTP2\"}");
    assertThat(shop.table().services().findFirst().orElseThrow().protocol())
        .isEqualTo(ServiceBackend.Protocol.H2);

    shop.serviceAnnotated("service.alpha.kubernetes.io/app-protocols", "{\"http\": \"TLS\"}");
    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.reasons()).containsExactly("NoEffect", "InvalidAnnotation");
  }

  @Test
  void theDefaultBackendOfAClassFailsClosedToo() {
    GkeShop shop =
        new GkeShop(GkeShop.HAPROXY + ", defaultBackend: {namespace: shop, name: web, port: 80}");
    assertThat(shop.cluster.answer("unknown.test", "/")).isEqualTo(SERVED);

    assertThat(shop.configured(IAP).cluster.answer("unknown.test", "/")).isEqualTo("503");
  }
}
