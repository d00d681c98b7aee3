package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.e2e.Sandbox.kubectl;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.api.NodeAgentNames;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The settings that every kind of pod must follow. Making them rolls all pods, and so does undoing
 * them.
 */
@Tag("slow")
class PodSettingsE2E {
  private static final String OPERATORS = "app.kubernetes.io/component=operator";
  private static final String AGENTS = NodeAgentNames.LABEL;
  private static final String PROXIES = "portico.dev/load-balancer=limited";
  private static final Pattern HEAP_FLAG = Pattern.compile("-Xmx(\\d+)");
  private static final HasMetadata[] CLASS = {
    Manifests.loadBalancerClass(
        "limited",
        "haproxy: {replicas: 1, accessLog: false, resources: {limits: {memory: 800Mi}}}"),
    Manifests.ingressClass("limited", "limited")
  };

  @BeforeAll
  static void set() {
    setOnOperator("PORTICO_LOG_JSON=true");
    CLUSTER.apply(CLASS);
    Agents.rollOut(Agents.REPLACE + ", resources: {limits: {memory: 600Mi}}");
    CLUSTER.awaitCondition("limited", "Ready", "Ready");
  }

  @AfterAll
  static void undo() {
    CLUSTER.delete(CLASS);
    setOnOperator("PORTICO_LOG_JSON-");
    Agents.rollOut(Agents.REPLACE);
    Cluster.eventually(
        () ->
            assertThat(kubectl("", "-n", Cluster.SYSTEM, "get", "pods", "-oyaml"))
                .doesNotContain("PORTICO_LOG_JSON"));
  }

  @ParameterizedTest
  @ValueSource(strings = {OPERATORS, AGENTS, PROXIES})
  void everyLogLineIsJson(String selector) throws IOException {
    String log = kubectl("", "-n", Cluster.SYSTEM, "logs", "--tail=-1", "--selector", selector);
    // HAProxy itself writes that into the access log, which is on until the class has been read.
    List<String> lines =
        log.lines().filter(line -> !line.startsWith("Proxy main stopped")).toList();

    assertThat(lines).isNotEmpty();
    for (String line : lines) {
      assertThat(line).startsWith("{");
      assertThat(new ObjectMapper().readTree(line).path("message").asText()).isNotBlank();
    }
  }

  @ParameterizedTest
  @CsvSource({OPERATORS + ", 1024", AGENTS + ", 600", PROXIES + ", 800"})
  void theHeapMayTakeHalfOfTheMemoryLimit(String selector, long limitInMebibytes) {
    assertThat(Sandbox.pods(Cluster.SYSTEM, selector))
        .isNotEmpty()
        .allSatisfy(
            pod ->
                assertThat(largestHeap(pod) >> 20)
                    .isCloseTo(limitInMebibytes / 2, withinPercentage(5)));
  }

  /** The native executable is told its size, and the JVM works it out. */
  private static long largestHeap(Pod pod) {
    String name = pod.getMetadata().getName();
    Matcher flag =
        HEAP_FLAG.matcher(
            kubectl(
                "",
                "-n",
                Cluster.SYSTEM,
                "exec",
                name,
                "--",
                "sh",
                "-c",
                "cat /proc/[0-9]*/cmdline || true"));
    if (flag.find()) {
      return Long.parseLong(flag.group(1));
    }
    return Sandbox.samples(pod, "status")
        .lines()
        .filter(line -> line.startsWith("jvm_memory_max_bytes{area=\"heap\""))
        .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  /** Also waits until the replaced operators are gone, since one of them may still lead. */
  private static void setOnOperator(String variable) {
    List<Pod> before = Sandbox.pods(Cluster.SYSTEM, OPERATORS);
    kubectl("", "-n", Cluster.SYSTEM, "set", "env", "deployment/portico-operator", variable);
    Sandbox.awaitRollout(Cluster.SYSTEM, "portico-operator");
    Cluster.eventually(() -> assertThat(before.stream().map(CLUSTER::reread)).containsOnlyNulls());
  }
}
