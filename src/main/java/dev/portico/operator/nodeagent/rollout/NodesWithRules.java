package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgentNames;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What must be remembered of the nodes, since rules outlive pods. It is kept on the agents'
 * DaemonSet, which outlives the NodeAgent. Nodes are listed by {@link AgentNode#id}, because the
 * names of 5,000 would not fit into annotations.
 *
 * @param owner the UID of the NodeAgent that was last followed; empty before the first entry
 * @param programmed the nodes that have had an agent since their rules were last removed
 * @param released those of them whose rules are to go
 * @param confirmations how often dropping nodes was confirmed, so that each time needs a new value
 */
public record NodesWithRules(
    String owner,
    NavigableSet<String> programmed,
    NavigableSet<String> released,
    long confirmations) {

  public static NodesWithRules on(DaemonSet set) {
    Map<String, String> annotations = set.getMetadata().getAnnotations();
    String count = annotations.getOrDefault(NodeAgentNames.CONFIRMATIONS_ANNOTATION, "");
    return new NodesWithRules(
        annotations.getOrDefault(NodeAgentNames.OWNER_ANNOTATION, ""),
        splitList(annotations.getOrDefault(NodeAgentNames.PROGRAMMED_ANNOTATION, "")),
        splitList(annotations.getOrDefault(NodeAgentNames.RELEASED_ANNOTATION, "")),
        count.matches("\\d{1,18}") ? Long.parseLong(count) : 0);
  }

  public Map<String, String> annotations() {
    return Map.of(
        NodeAgentNames.OWNER_ANNOTATION, owner,
        NodeAgentNames.PROGRAMMED_ANNOTATION, String.join(",", programmed),
        NodeAgentNames.RELEASED_ANNOTATION, String.join(",", released),
        NodeAgentNames.CONFIRMATIONS_ANNOTATION, Long.toString(confirmations));
  }

  static NavigableSet<String> ids(Collection<AgentNode> nodes) {
    return nodes.stream().map(AgentNode::id).collect(Collectors.toCollection(TreeSet::new));
  }

  static NavigableSet<String> splitList(String list) {
    return Arrays.stream(list.split("[,\\s]+"))
        .filter(word -> !word.isEmpty())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
