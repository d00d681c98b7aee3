package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.soak.SoakInventory.OnNode;
import dev.portico.soak.SoakRequest.Target;
import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.KeyPair;
import dev.portico.soak.SoakSpec.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The checks of answers and of the inventory, on one Ingress with its Service and Secret. */
class SettledStateTest {
  private static final String HOST = "web-1.soak.test";
  private static final String ADDRESS = "192.0.2.200";
  private static final Route ROUTE = new Route(HOST, "service-0", Optional.of("tls-0"), 30, false);
  private static final Backend BACKEND = new Backend("red", Optional.of("soak-0"));
  private static final SoakRequest SECURE =
      new SoakRequest(Target.EACH_SHARED_PROXY, HOST, "/web-1", true);
  private static final RandomChange BREAK_SECRET = RandomChange.put("tls-0", new KeyPair(2, true));
  private static final ExpectedState MODEL =
      ExpectedState.EMPTY
          .after(RandomChange.put("soak-0", SoakObjects.blockOf("soak-0")))
          .after(RandomChange.put("service-0", BACKEND))
          .after(RandomChange.put("tls-0", new KeyPair(2, false)))
          .after(RandomChange.put("web-1", ROUTE));

  private static final Set<String> RESOURCES =
      Set.of(
          "AddressPool soak-0",
          "Ingress web-1",
          "RouteTable web-1",
          "the address of web-1",
          "the copy of tls-0");
  private static final OnNode OWNER = node("node1", ADDRESS);

  @Test
  void theModelKnowsTheBackendAndTheCertificate() {
    assertThat(allowed(MODEL)).containsExactly("red with tls-0-v2.soak.test");
    assertThat(allowed(MODEL.after(new RandomChange("service-0", BACKEND, true))))
        .containsExactly("503 with tls-0-v2.soak.test");
    assertThat(allowed(MODEL.after(new RandomChange("web-1", ROUTE, true))))
        .containsExactly("404 with the default certificate");
  }

  @Test
  void aCertificateThatWasServedMustOutliveItsSecret() {
    assertThat(allowed(MODEL.after(BREAK_SECRET))).contains("red with the default certificate");
    assertThat(allowed(MODEL.settled().after(BREAK_SECRET).after(RandomChange.put("web-1", ROUTE))))
        .containsExactly("red with tls-0-v2.soak.test");
  }

  @ParameterizedTest
  @ValueSource(strings = {"blue with tls-0-v2.soak.test", "red with tls-0-v1.soak.test", "refused"})
  void oneProxyWithAnotherAnswerIsAFinding(String wrong) {
    ExpectedAnswers answers = new ExpectedAnswers(MODEL);
    Map<SoakRequest, Map<String, String>> got = new HashMap<>();
    answers.allowed().forEach((request, right) -> got.put(request, Map.of("a", right.get(0))));
    assertThat(answers.check(got::get)).isEmpty();

    got.put(SECURE, Map.of("a", allowed(MODEL).get(0), "b", wrong));
    assertThat(answers.check(got::get)).singleElement().asString().contains(HOST, "b=" + wrong);
    got.put(SECURE, Map.of());
    assertThat(answers.check(got::get)).hasSize(1);
  }

  @Test
  void theRightInventoryHasNoFinding() {
    assertThat(inventory(RESOURCES, OWNER, node("node2")).check(MODEL)).isEmpty();
  }

  @Test
  void anInventoryWithoutNodesIsAFinding() {
    assertThat(new SoakInventory(Set.of(), Map.of(), List.of()).check(ExpectedState.EMPTY))
        .containsExactly("no node was inspected");
  }

  @Test
  void whatOutlivesItsObjectIsAFinding() {
    assertThat(inventory(RESOURCES, OWNER).check(ExpectedState.EMPTY))
        .containsExactly(
            "left over: AddressPool soak-0",
            "left over: Ingress web-1",
            "left over: RouteTable web-1",
            "left over: the address of web-1",
            "left over: the copy of tls-0",
            "left over: the address of service-0",
            "left over: on node1, the rules of service-0");
  }

  @Test
  void aCopyIsOptionalOnlyIfTheOperatorMayHaveMissedItsSecret() {
    Set<String> withoutCopy = new HashSet<>(RESOURCES);
    withoutCopy.remove("the copy of tls-0");

    assertThat(inventory(RESOURCES, OWNER).check(MODEL.after(BREAK_SECRET))).isEmpty();
    assertThat(inventory(withoutCopy, OWNER).check(MODEL.after(BREAK_SECRET))).isEmpty();
    assertThat(inventory(withoutCopy, OWNER).check(MODEL.settled().after(BREAK_SECRET)))
        .containsExactly("missing: the copy of tls-0");
  }

  @Test
  void anAddressNeedsOneOwnerOneUserAndItsOwnPool() {
    assertThat(inventory(RESOURCES, node("node1")).check(MODEL))
        .containsExactly("missing: the announcement of " + ADDRESS);
    assertThat(inventory(RESOURCES, OWNER, node("node2", ADDRESS)).check(MODEL))
        .containsExactly("several nodes announce " + ADDRESS);
    assertThat(inventory(RESOURCES, OWNER, node("node2", "192.0.2.201")).check(MODEL))
        .containsExactly("left over: the announcement of 192.0.2.201");

    ExpectedState moved =
        MODEL.after(RandomChange.put("service-1", new Backend("red", Optional.of("soak-1"))));
    Map<String, String> shared = Map.of("service-0", ADDRESS, "service-1", ADDRESS);
    assertThat(new SoakInventory(RESOURCES, shared, List.of(OWNER)).check(moved))
        .contains("service-1 shares " + ADDRESS, "service-1 has 192.0.2.200, outside soak-1");
  }

  private static List<String> allowed(ExpectedState model) {
    return new ExpectedAnswers(model).allowed().get(SECURE);
  }

  private static SoakInventory inventory(Set<String> resources, OnNode... nodes) {
    return new SoakInventory(resources, Map.of("service-0", ADDRESS), List.of(nodes));
  }

  private static OnNode node(String name, String... announced) {
    return new OnNode(name, Set.of("service-0"), Set.of(announced), Set.of(announced));
  }
}
