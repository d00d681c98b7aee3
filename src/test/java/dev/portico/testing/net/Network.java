package dev.portico.testing.net;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Network namespaces with no way out, not even to the tests' own. They have no names on the host,
 * so any number of runs can coexist. Closing ends every process that was started in them.
 */
public final class Network implements AutoCloseable {
  private final Path logs;
  private final List<NetworkHost> hosts = new ArrayList<>();

  public Network(Path logs) {
    this.logs = logs;
  }

  /** With nothing but its loopback interface. */
  public NetworkHost host(String name) {
    NetworkHost host = new NetworkHost(name, logs);
    hosts.add(host);
    return host;
  }

  /** An Ethernet segment: a bridge in a namespace of its own, which filters nothing. */
  public Segment segment(String name) {
    return new Segment(host(name));
  }

  @Override
  public void close() {
    hosts.forEach(NetworkHost::close);
    hosts.clear();
  }
}
