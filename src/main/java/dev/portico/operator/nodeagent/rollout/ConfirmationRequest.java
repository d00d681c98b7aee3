package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;

/**
 * A change that would take Services from nodes that have no kube-proxy. Its answer is made from
 * what sets this change apart from every earlier one, so an old annotation confirms nothing.
 */
public record ConfirmationRequest(String answer, Problem problem) {
  private static final String ONCE_KUBE_PROXY_RUNS =
      "Once kube-proxy runs on every node, confirm with ";

  /** Deletion cannot be undone, so the NodeAgent's UID is enough. */
  static ConfirmationRequest ofDeletion(AgentSnapshot snapshot, String owner) {
    String answer = answer(snapshot, "delete", owner);
    return new ConfirmationRequest(
        answer,
        Reason.CONFIRMATION_REQUIRED.at(
            ObjectField.of(snapshot.subject(), ""),
            "the NodeAgent was deleted in mode Replace, and its agents and their rules stay, since"
                + " no Service would work without them",
            ONCE_KUBE_PROXY_RUNS
                + confirm(snapshot, answer)
                + ". To keep the agents, "
                + (snapshot.resource().isPresent() ? "remove its finalizer and " : "")
                + "create the NodeAgent again"));
  }

  static ConfirmationRequest ofMode(AgentSnapshot snapshot) {
    String answer = answer(snapshot, "alongside", version(snapshot));
    return new ConfirmationRequest(
        answer,
        Reason.CONFIRMATION_REQUIRED.at(
            ObjectField.of(snapshot.subject(), "spec.mode"),
            "leaving Replace would end every Service that is not labelled for Portico, so the"
                + " agents stay as they are",
            ONCE_KUBE_PROXY_RUNS + confirm(snapshot, answer) + ", or go back to Replace"));
  }

  static ConfirmationRequest ofNodes(
      AgentSnapshot snapshot, List<AgentNode> nodes, long confirmations) {
    String answer =
        answer(
            snapshot, "drop", version(snapshot) + "/" + confirmations + NodesWithRules.ids(nodes));
    return new ConfirmationRequest(
        answer,
        Reason.CONFIRMATION_REQUIRED.at(
            ObjectField.of(snapshot.subject(), "spec"),
            "nodeSelector and tolerations leave out "
                + AgentNode.names(nodes)
                + ", where no Service would work without Portico's rules",
            "Once kube-proxy runs there, or nothing there needs Services, confirm with "
                + confirm(snapshot, answer)
                + ", or have them selected again"));
  }

  boolean isAnswered(AgentSnapshot snapshot) {
    return snapshot.annotation(NodeAgentNames.CONFIRM_ANNOTATION).equals(answer);
  }

  private static String confirm(AgentSnapshot snapshot, String answer) {
    return snapshot.annotate(NodeAgentNames.CONFIRM_ANNOTATION, answer);
  }

  private static String version(AgentSnapshot snapshot) {
    ObjectMeta metadata = snapshot.subject().getMetadata();
    return metadata.getUid() + "/" + metadata.getGeneration();
  }

  private static String answer(AgentSnapshot snapshot, String change, String occasion) {
    String agents = snapshot.agents().orElseThrow().getMetadata().getUid();
    return change + "-" + StoredNames.digest(agents + "/" + occasion, 10);
  }
}
