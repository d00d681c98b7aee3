package dev.portico.testing.net;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The real kube-proxy, to compare with. */
public final class KubeProxy {
  private KubeProxy() {}

  /**
   * It changes nothing outside its network namespace: the conntrack table's size is the machine's.
   */
  public static List<String> command(Path kubeconfig, String node, List<String> flags) {
    List<String> command =
        new ArrayList<>(
            List.of(
                "kube-proxy",
                "--kubeconfig=" + kubeconfig,
                "--hostname-override=" + node,
                "--conntrack-max-per-core=0",
                "--oom-score-adj=0"));
    command.addAll(flags);
    return command;
  }
}
