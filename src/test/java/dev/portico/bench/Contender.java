package dev.portico.bench;

import dev.portico.testing.TestLauncher;
import dev.portico.testing.net.KubeProxy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program that serves Service addresses, with its settings. */
enum Contender {
  PORTICO("Portico"),
  IPTABLES("kube-proxy iptables", "--proxy-mode=iptables"),
  IPTABLES_0(
      "kube-proxy iptables, minSyncPeriod 0",
      "--proxy-mode=iptables",
      "--iptables-min-sync-period=0s"),
  NFTABLES("kube-proxy nftables", "--proxy-mode=nftables"),
  NFTABLES_0(
      "kube-proxy nftables, minSyncPeriod 0",
      "--proxy-mode=nftables",
      "--iptables-min-sync-period=0s");

  private final String title;
  private final List<String> flags;

  Contender(String title, String... flags) {
    this.title = title;
    this.flags = List.of(flags);
  }

  String title() {
    return title;
  }

  List<String> command(Path kubeconfig) {
    if (this != PORTICO) {
      List<String> all = new ArrayList<>(flags);
      all.add("--detect-local-mode=NodeCIDR"); // as the agent does by default
      return KubeProxy.command(kubeconfig, BenchNode.NAME, all);
    }
    List<String> command = new ArrayList<>(List.of("env", "KUBECONFIG=" + kubeconfig));
    command.addAll(
        TestLauncher.command("agent", "--node-name=" + BenchNode.NAME, "--mode=replace"));
    return command;
  }
}
