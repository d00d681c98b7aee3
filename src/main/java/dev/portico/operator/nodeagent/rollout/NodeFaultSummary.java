package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.agent.NodeFault;
import dev.portico.api.agent.NodeReport;
import dev.portico.problem.Problem;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the agents' reports into one problem for each kind of fault. */
public final class NodeFaultSummary {
  private NodeFaultSummary() {}

  /** A report counts only while its agent runs. The next agent writes its own. */
  public static Set<String> reportingNodes(AgentSnapshot snapshot) {
    return snapshot.nodes().stream()
        .filter(AgentNode::hasAgent)
        .map(AgentNode::name)
        .collect(Collectors.toSet());
  }

  static Stream<Problem> problems(AgentSnapshot snapshot) {
    return Stream.of(NodeFault.values()).flatMap(fault -> problem(fault, snapshot));
  }

  private static Stream<Problem> problem(NodeFault fault, AgentSnapshot snapshot) {
    Map<String, String> evidence = new HashMap<>();
    for (NodeReport report : snapshot.reports()) {
      if (report.faults().containsKey(fault)) {
        evidence.put(report.node(), report.faults().get(fault));
      }
    }
    List<AgentNode> nodes =
        snapshot.nodes().stream()
            .filter(node -> node.hasAgent() && evidence.containsKey(node.name()))
            .toList();
    return nodes.stream()
        .limit(1)
        .map(
            first ->
                fault.on(
                    snapshot.subject(),
                    AgentNode.names(nodes),
                    evidence.getOrDefault(first.name(), "")));
  }
}
