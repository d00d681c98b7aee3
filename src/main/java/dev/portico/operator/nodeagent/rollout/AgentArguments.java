package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.net.Cidr;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The agent's command line. */
final class AgentArguments {
  /** A container's own /proc/sys is read-only, so the host's directory is mounted here. */
  static final String NETFILTER_SYSCTLS = "/host/netfilter";

  static final String SYSCTLS_FLAG = "--netfilter-sysctls=" + NETFILTER_SYSCTLS;

  private static final String MODE = "--mode=";
  private static final String API_SERVER = "--api-server=";
  private static final String PRIMARY = "primary";

  private AgentArguments() {}

  /** What the CRD's schema cannot check. */
  static List<Problem> problems(NodeAgent agent) {
    NodeAgentSpec spec = agent.getSpec();
    List<Problem> problems = new ArrayList<>();
    checkCidrs(ObjectField.of(agent, "spec.podCIDRs"), spec.podCIDRs(), "", problems);
    if (!spec.nodePortAddresses().equals(List.of(PRIMARY))) {
      checkCidrs(
          ObjectField.of(agent, "spec.nodePortAddresses"),
          spec.nodePortAddresses(),
          ", or the word primary alone",
          problems);
    }
    if (spec.nodeSelector().containsKey(NodeAgentNames.STOPPED_LABEL)) {
      problems.add(
          Reason.INVALID_SETTING.at(
              ObjectField.of(agent, "spec.nodeSelector"),
              NodeAgentNames.STOPPED_LABEL + " is the operator's own label",
              "Remove it; to stop the agents, delete the NodeAgent"));
    }
    return problems;
  }

  private static void checkCidrs(
      ObjectField field, List<String> texts, String otherwise, List<Problem> problems) {
    for (int i = 0; i < texts.size(); i++) {
      if (Cidr.parse(texts.get(i)) instanceof Parsed.Invalid<Cidr> invalid) {
        problems.add(
            Reason.INVALID_SETTING.at(
                field.item(i),
                ObjectField.quote(texts.get(i))
                    + " "
                    + invalid.fault()
                    + ", so no change reaches the agents",
                "Write a CIDR such as 198.19.0.0/16" + otherwise));
      }
    }
  }

  static List<String> of(
      NodeAgentSpec spec,
      NodeAgentSpec.Mode mode,
      @Nullable String apiServer,
      boolean kubeProxyRuns) {
    List<String> flags = new ArrayList<>(List.of("agent", MODE + word(mode)));
    if (apiServer != null) {
      flags.add(API_SERVER + apiServer);
    }
    flags.add("--external-ips=" + word(spec.externalIPs()));
    flags.add("--iptables=" + word(spec.iptables()));
    flags.add("--resync-seconds=" + spec.resyncSeconds());
    spec.podCIDRs().forEach(cidr -> flags.add("--pod-cidr=" + cidr));
    spec.nodePortAddresses().forEach(range -> flags.add("--node-port-addresses=" + range));
    if (mode == NodeAgentSpec.Mode.REPLACE) {
      flags.add(SYSCTLS_FLAG);
    }
    if (spec.masqueradeAll()) {
      flags.add("--masquerade-all");
    }
    if (spec.removeKubeProxyRules() && !kubeProxyRuns) {
      flags.add("--remove-kube-proxy-rules");
    }
    return flags;
  }

  /** Empty once the agents have been told to stop. */
  static Optional<NodeAgentSpec.Mode> mode(DaemonSet agents) {
    if (AgentPlacement.of(agents).isStopped()) {
      return Optional.empty();
    }
    return Optional.of(
        value(agents, MODE).filter(word(NodeAgentSpec.Mode.REPLACE)::equals).isPresent()
            ? NodeAgentSpec.Mode.REPLACE
            : NodeAgentSpec.Mode.ALONGSIDE);
  }

  static Optional<String> apiServer(DaemonSet agents) {
    return value(agents, API_SERVER);
  }

  private static Optional<String> value(DaemonSet agents, String prefix) {
    return AgentDaemonSets.pod(agents).getContainers().stream()
        .flatMap(container -> container.getArgs().stream())
        .filter(flag -> flag.startsWith(prefix))
        .map(flag -> flag.substring(prefix.length()))
        .findFirst();
  }

  private static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
