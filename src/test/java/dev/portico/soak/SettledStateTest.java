package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.soak.Inventory.OnNode;
import dev.portico.soak.Question.Door;
import dev.portico.soak.Spec.Backend;
import dev.portico.soak.Spec.KeyPair;
import dev.portico.soak.Spec.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The judgement of answers and of the inventory, on one Ingress with what it needs. */
class SettledStateTest {
  private static final String HOST = "web-1.soak.test";
  private static final String ADDRESS = "192.0.2.200";
  private static final Route ROUTE = new Route(HOST, "service-0", Optional.of("tls-0"), 30, false);
  private static final Backend BACKEND = new Backend("red", Optional.of("soak-0"));
  private static final Question SECURE = new Question(Door.EACH_SHARED_PROXY, HOST, "/web-1", true);
  private static final Change BREAK_SECRET = Change.put("tls-0", new KeyPair(2, true));
  private static final Model MODEL =
      Model.EMPTY
          .after(Change.put("soak-0", Cast.blockOf("soak-0")))
          .after(Change.put("service-0", BACKEND))
          .after(Change.put("tls-0", new KeyPair(2, false)))
          .after(Change.put("web-1", ROUTE));

  private static final Set<String> THINGS =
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
    assertThat(allowed(MODEL.after(new Change("service-0", BACKEND, true))))
        .containsExactly("503 with tls-0-v2.soak.test");
    assertThat(allowed(MODEL.after(new Change("web-1", ROUTE, true))))
        .containsExactly("404 with the default certificate");
  }

  @Test
  void aCertificateThatWasServedMustOutliveItsSecret() {
    assertThat(allowed(MODEL.after(BREAK_SECRET))).contains("red with the default certificate");
    assertThat(allowed(MODEL.settled().after(BREAK_SECRET).after(Change.put("web-1", ROUTE))))
        .containsExactly("red with tls-0-v2.soak.test");
  }

  @ParameterizedTest
  @ValueSource(strings = {"blue with tls-0-v2.soak.test", "red with tls-0-v1.soak.test", "refused"})
  void oneProxyWithAnotherAnswerIsAFinding(String wrong) {
    Answers answers = new Answers(MODEL);
    Map<Question, Map<String, String>> got = new HashMap<>();
    answers.allowed().forEach((question, right) -> got.put(question, Map.of("a", right.get(0))));
    assertThat(answers.judge(got::get)).isEmpty();

    got.put(SECURE, Map.of("a", allowed(MODEL).get(0), "b", wrong));
    assertThat(answers.judge(got::get)).singleElement().asString().contains(HOST, "b=" + wrong);
    got.put(SECURE, Map.of());
    assertThat(answers.judge(got::get)).hasSize(1);
  }

  @Test
  void theRightInventoryHasNoFinding() {
    assertThat(inventory(THINGS, OWNER, node("node2")).judge(MODEL)).isEmpty();
  }

  @Test
  void whatOutlivesItsObjectIsAFinding() {
    assertThat(inventory(THINGS, OWNER).judge(Model.EMPTY))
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
    Set<String> withoutCopy = new HashSet<>(THINGS);
    withoutCopy.remove("the copy of tls-0");

    assertThat(inventory(THINGS, OWNER).judge(MODEL.after(BREAK_SECRET))).isEmpty();
    assertThat(inventory(withoutCopy, OWNER).judge(MODEL.after(BREAK_SECRET))).isEmpty();
    assertThat(inventory(withoutCopy, OWNER).judge(MODEL.settled().after(BREAK_SECRET)))
        .containsExactly("missing: the copy of tls-0");
  }

  @Test
  void anAddressNeedsOneOwnerOneUserAndItsOwnPool() {
    assertThat(inventory(THINGS, node("node1")).judge(MODEL))
        .containsExactly("missing: the announcement of " + ADDRESS);
    assertThat(inventory(THINGS, OWNER, node("node2", ADDRESS)).judge(MODEL))
        .containsExactly("several nodes announce " + ADDRESS);
    assertThat(inventory(THINGS, OWNER, node("node2", "192.0.2.201")).judge(MODEL))
        .containsExactly("left over: the announcement of 192.0.2.201");

    Model moved = MODEL.after(Change.put("service-1", new Backend("red", Optional.of("soak-1"))));
    Map<String, String> shared = Map.of("service-0", ADDRESS, "service-1", ADDRESS);
    assertThat(new Inventory(THINGS, shared, List.of(OWNER)).judge(moved))
        .contains("service-1 shares " + ADDRESS, "service-1 has 192.0.2.200, outside soak-1");
  }

  private static List<String> allowed(Model model) {
    return new Answers(model).allowed().get(SECURE);
  }

  private static Inventory inventory(Set<String> things, OnNode... nodes) {
    return new Inventory(things, Map.of("service-0", ADDRESS), List.of(nodes));
  }

  private static OnNode node(String name, String... announced) {
    return new OnNode(name, Set.of("service-0"), Set.of(announced), Set.of(announced));
  }
}
