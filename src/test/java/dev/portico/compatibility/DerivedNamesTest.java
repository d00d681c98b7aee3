package dev.portico.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings;
import dev.portico.api.ServiceBackend;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.operator.ingress.gke.OauthCredentials;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.RouteTarget;
import dev.portico.testing.Manifests;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Old and new pods must agree on these. StoredNamesTest and CloudNamesTest hold the others. */
class DerivedNamesTest {
  @Test
  void theAffinityCookieKeepsItsName() {
    ServiceBackend backend =
        new ServiceBackend("web", 80, "http", ServiceBackend.Protocol.HTTP, null);
    BackendSettings settings =
        Manifests.parse(
            BackendSettings.class, "service: web\nport: 80\ntraffic: {affinity: {type: Cookie}}");

    assertThat(RouteTarget.of("shop", backend, Optional.of(settings), false).profile().stickiness())
        .map(cookie -> ((BackendProfile.ByCookie) cookie).name())
        .contains("portico-6fa133c44f");
  }

  @Test
  void theCopyOfAnOauthClientKeepsItsName() {
    assertThat(OauthCredentials.in(Manifests.oauthClient("shop", "oauth", "secret")))
        .map(OauthCredentials::copyName)
        .contains("iap-f8fe3c04f439789bbdf46799406c02a8");
  }

  @Test
  void anAgentsLeaseKeepsItsNameAndItsWords() {
    assertThat(AnnouncerReport.leaseName("node1")).isEqualTo("portico-announce-node1");
    assertThat(AnnouncerReport.leaseName("n".repeat(253)))
        .isEqualTo("portico-announce-1c6d61b1-18ca-31b3-a5c8-c4404f34b4a2");
    assertThat(Arrays.stream(AnnouncerRole.values()).map(AnnouncerRole::label))
        .contains(
            "holding",
            "releasing",
            "standby",
            "answered",
            "paused",
            "fault",
            "no-local-endpoint",
            "no-interface");
  }
}
