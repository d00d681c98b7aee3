package dev.portico.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import org.junit.jupiter.api.Test;

/** These names are stored in clusters, so the literal values must never change. */
class StoredNamesTest {
  private static final ObjectKey WEB = new ObjectKey("shop", "web");

  @Test
  void storedNamesAreStable() {
    assertThat(StoredNames.keyPairCopy(WEB)).isEqualTo("tls-97375646b1deb3d2d5c406cd15750035");
    assertThat(StoredNames.dedicatedLoadBalancer("edge", WEB))
        .isEqualTo("edge-shop-web-3557048ce0f0b8b5");
    assertThat(StoredNames.groupLoadBalancer("edge", WEB))
        .isEqualTo("edge-shop-web-bc42756c9894e0be");
    assertThat(StoredNames.groupLoadBalancer("edge", ObjectKey.clusterScoped("web")))
        .isEqualTo("edge-web-7cfe2b5eaf495e7c");
  }

  @Test
  void namesThatReadAlikeDiffer() {
    assertThat(StoredNames.dedicatedLoadBalancer("c", new ObjectKey("a-b", "c")))
        .isNotEqualTo(StoredNames.dedicatedLoadBalancer("c", new ObjectKey("a", "b-c")));
  }

  @Test
  void theLongestNamesFitAService() {
    String name =
        StoredNames.dedicatedLoadBalancer(
            "c".repeat(35), new ObjectKey("n".repeat(63), "a.".repeat(126) + "a"));

    assertThat("haproxy-" + name).matches("[a-z]([-a-z0-9]{0,61}[a-z0-9])?");
  }
}
