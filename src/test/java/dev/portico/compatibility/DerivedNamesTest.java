package dev.portico.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Backend;
import dev.portico.api.BackendSettings;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Standing;
import dev.portico.gke.OauthCredentials;
import dev.portico.routing.Profile;
import dev.portico.routing.Target;
import dev.portico.testing.Manifests;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Old and new pods must agree on these. NamesTest and CloudNamesTest hold the others. */
class DerivedNamesTest {
  @Test
  void theAffinityCookieKeepsItsName() {
    Backend backend = new Backend("web", 80, "http", Backend.Protocol.HTTP, null);
    BackendSettings settings =
        Manifests.parse(
            BackendSettings.class, "service: web\nport: 80\ntraffic: {affinity: {type: Cookie}}");

    assertThat(Target.of("shop", backend, Optional.of(settings), false).profile().stickiness())
        .map(cookie -> ((Profile.ByCookie) cookie).name())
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
    assertThat(Report.leaseName("node1")).isEqualTo("portico-announce-node1");
    assertThat(Report.leaseName("n".repeat(253)))
        .isEqualTo("portico-announce-1c6d61b1-18ca-31b3-a5c8-c4404f34b4a2");
    assertThat(Arrays.stream(Standing.values()).map(Standing::label))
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
