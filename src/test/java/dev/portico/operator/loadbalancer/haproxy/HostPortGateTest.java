package dev.portico.operator.loadbalancer.haproxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostPortGateTest {
  /** Each pod is its state and its node. The nodes "cordoned" and "down" are as they are named. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gated, gated                                | ''  | open, open
          running a, running b, gated                 | a b | ''
          stopping a, running b, gated                | ''  | wait a
          stopping a, running b, gated a              | a b | ''
          finished a, running b, gated a              | ''  | open a
          running b, gated a                          | ''  | open a
          running b, gated                            | a b | open a
          stopping a, stopping b, gated a, gated      | a b | wait b
          stopping cordoned, running b, gated cordoned | cordoned b | open
          stopping down, running b, gated             | down b | open
          """)
  void aPodWaitsForItsPredecessorsNodeIfThatTakesPods(
      String pods, String published, String expected) {
    HostPortGate gate =
        new HostPortGate(
            2,
            Stream.of(pods.split(", ")).map(HostPortGateTest::pod).toList(),
            Stream.of(published.split(" "))
                .filter(name -> !name.isEmpty())
                .map(HostPortGateTest::node)
                .toList(),
            name -> Optional.of(node(name)));

    List<String> steps =
        gate.steps().stream()
            .map(step -> (step.open() ? "open" : "wait") + step.node().map(" "::concat).orElse(""))
            .toList();

    assertThat(String.join(", ", steps)).isEqualTo(expected);
  }

  private static Pod pod(String description) {
    String[] words = description.split(" ");
    Pod pod = Manifests.parse(Pod.class, "metadata: {name: p}\nspec: {}\nstatus: {}");
    if (words[0].equals("gated")) {
      pod.getSpec().getSchedulingGates().add(HostPortGate.GATE);
      if (words.length > 1) {
        pod.getMetadata().getAnnotations().put(HostPortGate.NODE_ANNOTATION, words[1]);
      }
      return pod;
    }
    pod.getSpec().setNodeName(words[1]);
    pod.getStatus().setPhase(words[0].equals("finished") ? "Succeeded" : "Running");
    pod.getMetadata()
        .setDeletionTimestamp(words[0].equals("running") ? null : "2026-01-01T00:00:00Z");
    return pod;
  }

  private static Node node(String name) {
    return Manifests.parse(
        Node.class,
        """
        metadata: {name: %s}
        spec: {unschedulable: %s}
        status: {conditions: [{type: Ready, status: '%s'}]}
        """,
        name,
        name.equals("cordoned"),
        name.equals("down") ? "Unknown" : "True");
  }
}
