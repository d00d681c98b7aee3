package dev.portico.api;

/** The names that the NodeAgent stores in a cluster. Changing one needs a migration. */
public final class NodeAgentNames {
  /** The DaemonSet that serves, and the account of both. */
  public static final String AGENTS = "portico-agent";

  /** The DaemonSet that removes rules. It exists while a node is waiting for that. */
  public static final String REMOVERS = "portico-agent-removal";

  /** On both DaemonSets and their pods: the DaemonSet's name. */
  public static final String LABEL = "portico.dev/node-agent";

  /** In the nodeSelector of agents that were told to stop. No node has this label. */
  public static final String STOPPED_LABEL = "portico.dev/agent-stopped";

  /** An administrator's consent to leaving Replace. */
  public static final String CONFIRM_ANNOTATION = "portico.dev/confirm";

  /** An administrator's list of nodes whose rules are not to be waited for. */
  public static final String ABANDON_ANNOTATION = "portico.dev/abandon-nodes";

  /** On the agents' DaemonSet: the UID of the NodeAgent that it last followed. */
  public static final String OWNER_ANNOTATION = "portico.dev/node-agent-uid";

  /** On the agents' DaemonSet: the nodes that may hold rules. */
  public static final String PROGRAMMED_ANNOTATION = "portico.dev/programmed-nodes";

  /** On the agents' DaemonSet: those of them whose rules are to go. */
  public static final String RELEASED_ANNOTATION = "portico.dev/released-nodes";

  /** On the agents' DaemonSet: how often dropping nodes has been confirmed. */
  public static final String CONFIRMATIONS_ANNOTATION = "portico.dev/confirmations";

  /** On either DaemonSet: when the cluster stopped refusing its pods. */
  public static final String ADMITTED_ANNOTATION = "portico.dev/admitted-at";

  /** Kubernetes' label for the proxy of a Service. kube-proxy ignores any Service that has it. */
  public static final String PROXY_NAME_LABEL = "service.kubernetes.io/service-proxy-name";

  /** The value of that label that gives a Service to the agents, in either mode. */
  public static final String PROXY_NAME = "portico";

  private NodeAgentNames() {}
}
