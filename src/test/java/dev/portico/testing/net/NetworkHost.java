package dev.portico.testing.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Processes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * A network namespace, and root's shell in it. It has a /run of its own, and so its own xtables
 * lock. All other files, and the working directory, are those of the tests.
 */
public final class NetworkHost {
  private static final String SET_UP =
      """
      set -e
      mount -t tmpfs tmpfs /run
      mount -t sysfs sysfs /sys
      ip link set lo up
      sysctl -qw net.ipv6.conf.all.accept_dad=0 net.ipv6.conf.default.accept_dad=0
      echo ready
      exec cat
      """;

  private final String name;
  private final Path logs;
  private final NamespacedProcess holder;
  private final Deque<NamespacedProcess> started = new ConcurrentLinkedDeque<>();

  NetworkHost(String name, Path logs) {
    this.name = name;
    this.logs = logs;
    holder =
        new NamespacedProcess(
            nextLog("namespace"),
            Root.command(List.of("unshare", "--net", "--mount")),
            NamespacedProcess.Output.PIPE,
            List.of("sh", "-c", SET_UP));
    started.push(holder);
    assertThat(holder.readLine()).isEqualTo("ready");
  }

  public String name() {
    return name;
  }

  /** The words that run a command here, for code that starts processes itself. */
  public List<String> command(List<String> command) {
    // The number of a process that has ended may come to name another namespace.
    assertThat(holder.isRunning()).as("%s exists", name).isTrue();
    List<String> all =
        new ArrayList<>(
            List.of(
                "nsenter",
                "--target=" + holder.pid(),
                "--net",
                "--mount",
                "env",
                "--chdir=" + Path.of("").toAbsolutePath()));
    all.addAll(command);
    return Root.command(all);
  }

  public Processes.Result run(String input, List<String> command) {
    return Processes.run(input, command(command));
  }

  /** Returns the output of a command that must succeed. */
  public String run(String... command) {
    return run("", List.of(command)).orThrow();
  }

  /** Returns the output of a script whose every command must succeed. */
  public String shell(String script) {
    return run("sh", "-ec", script);
  }

  /** Each line holds the arguments of one call of ip. */
  public String ip(String... lines) {
    return run(String.join("\n", lines) + "\n", List.of("ip", "-batch", "-")).orThrow();
  }

  /** A veth pair, with both ends up. */
  public void cable(String device, NetworkHost peer, String peerDevice) {
    ip(
        "link add name %s type veth peer name %s netns %d"
            .formatted(device, peerDevice, peer.holder.pid()),
        "link set dev %s up".formatted(device));
    peer.ip("link set dev %s up".formatted(peerDevice));
  }

  /** Addresses have a prefix length. */
  public void addAddresses(String device, String... addresses) {
    ip(
        Arrays.stream(addresses)
            .map(each -> "address add " + each + " dev " + device)
            .toArray(String[]::new));
  }

  public void enableForwarding() {
    run("sysctl", "-qw", "net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1");
  }

  /** The label names the log. To set variables, begin the command with env. */
  public NamespacedProcess start(String label, List<String> command) {
    return start(label, command(List.of()), NamespacedProcess.Output.LOG, command);
  }

  /** Starts a process that the test talks to, line by line. */
  public NamespacedProcess converse(String label, List<String> command) {
    return start(label, command(List.of()), NamespacedProcess.Output.PIPE, command);
  }

  /** Makes a TCP port on the tests' 127.0.0.1, such as the API server's, answer on this host's. */
  public Relay importPort(int port) {
    return new Relay(this, command(List.of()), port, Root.command(List.of()), port);
  }

  /**
   * Makes a TCP port on this host's 127.0.0.1 answer on the tests', and returns its number there.
   */
  public int exportPort(int port) {
    int outside = Processes.freePort();
    return new Relay(this, Root.command(List.of()), outside, command(List.of()), port).port();
  }

  NamespacedProcess start(
      String label, List<String> launcher, NamespacedProcess.Output output, List<String> command) {
    NamespacedProcess daemon = new NamespacedProcess(nextLog(label), launcher, output, command);
    started.push(daemon);
    return daemon;
  }

  void close() {
    started.forEach(NamespacedProcess::close);
  }

  private Path nextLog(String label) {
    return logs.resolve("%s-%s-%d.log".formatted(name, label, Processes.freePort()));
  }

  @Override
  public String toString() {
    return name;
  }
}
