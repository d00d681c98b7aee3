package dev.portico.agent.layer2;

import dev.portico.testing.Cluster;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.net.NetworkHost;
import io.fabric8.kubernetes.api.model.LoadBalancerIngressBuilder;
import io.fabric8.kubernetes.api.model.LoadBalancerStatus;
import io.fabric8.kubernetes.api.model.Service;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * What MetalLB 0.16 does in layer 2 mode, for IPv4 and one pool, as far as a move depends on it.
 */
final class StandInMetalLb {
  static final String POOL = "legacy";

  private final Cluster cluster;
  private final List<String> pool;

  StandInMetalLb(Cluster cluster, List<String> pool) {
    this.cluster = cluster;
    this.pool = pool;
  }

  /**
   * One pass of the controller over the Services without a class. An address in the status stays if
   * it is in the pool, is the one asked for, and may be shared. Any other is replaced.
   */
  void runController() {
    for (Service listed : services()) {
      Service service = cluster.reread(listed);
      String asked = annotation(service, "loadBalancerIPs");
      List<String> usable =
          pool.stream()
              .filter(address -> asked.isEmpty() || asked.equals(address))
              .filter(address -> mayHave(service, address))
              .toList();
      String address =
          PoolManifests.addresses(service).stream()
              .filter(usable::contains)
              .findFirst()
              .orElseGet(() -> usable.get(0));
      // It updates the whole status, with no ipMode, and sets an annotation through it.
      service
          .getStatus()
          .setLoadBalancer(
              new LoadBalancerStatus(
                  List.of(new LoadBalancerIngressBuilder().withIp(address).build())));
      service.getMetadata().getAnnotations().put("metallb.io/ip-allocated-from-pool", POOL);
      cluster.client().resource(service).updateStatus();
    }
  }

  /** The speaker that won the election, for the addresses that the Services have now. */
  ArpResponder startSpeaker(NetworkHost node) throws IOException {
    return new ArpResponder(
        node,
        services().stream()
            .flatMap(service -> PoolManifests.addresses(service).stream())
            .filter(pool::contains)
            .collect(Collectors.toSet()));
  }

  private List<Service> services() {
    return cluster.client().services().inNamespace(Lan.NAMESPACE).list().getItems().stream()
        .filter(service -> service.getSpec().getType().equals("LoadBalancer"))
        .filter(service -> service.getSpec().getLoadBalancerClass() == null)
        .toList();
  }

  private boolean mayHave(Service service, String address) {
    String key = annotation(service, "allow-shared-ip");
    return services().stream()
        .filter(other -> !other.getMetadata().getName().equals(service.getMetadata().getName()))
        .filter(other -> PoolManifests.addresses(other).contains(address))
        .allMatch(
            other ->
                !key.isEmpty()
                    && key.equals(annotation(other, "allow-shared-ip"))
                    && ports(other).stream().noneMatch(ports(service)::contains));
  }

  private static List<String> ports(Service service) {
    return service.getSpec().getPorts().stream()
        .map(port -> port.getPort() + port.getProtocol())
        .toList();
  }

  private static String annotation(Service service, String name) {
    Map<String, String> all = service.getMetadata().getAnnotations();
    return all.getOrDefault(
        "metallb.io/" + name, all.getOrDefault("metallb.universe.tf/" + name, ""));
  }

  /**
   * Answers from a packet socket, so the node has no such address. It announces each address as a
   * request and as a reply, answers probes like any request, and says nothing when it stops.
   */
  static final class ArpResponder implements AutoCloseable {
    private static final int FRAME = 42;
    private static final byte[] EVERYONE = HexFormat.of().parseHex("ffffffffffff");

    final AtomicInteger answers = new AtomicInteger();

    private final Set<String> addresses;
    private final byte[] mac;
    private final Process socat;

    private ArpResponder(NetworkHost node, Set<String> addresses) throws IOException {
      this.addresses = addresses;
      mac =
          HexFormat.ofDelimiter(":")
              .parseHex(node.run("cat", "/sys/class/net/eth0/address").strip());
      int index = Integer.parseInt(node.run("cat", "/sys/class/net/eth0/ifindex").strip());
      byte[] nativeIndex =
          ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(index).array();
      // AF_PACKET, SOCK_RAW, and a sockaddr_ll with ARP's type.
      String link = "x0806" + HexFormat.of().formatHex(nativeIndex) + "00000006ffffffffffff0000";
      List<String> command =
          List.of(
              "socat",
              "-t0",
              "-b" + FRAME,
              "STDIO",
              "SOCKET-DATAGRAM:17:3:0:" + link + ",bind=" + link);
      socat =
          new ProcessBuilder(node.command(command))
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      for (String text : addresses) {
        byte[] address = InetAddress.getByName(text).getAddress();
        send(1, address, EVERYONE, address);
        send(2, address, EVERYONE, address);
      }
      new Thread(this::answer, "metallb-speaker").start();
    }

    @Override
    public void close() throws IOException {
      synchronized (this) {
        socat.getOutputStream().close();
      }
      socat.onExit().join();
    }

    private void answer() {
      try (InputStream frames = socat.getInputStream()) {
        for (byte[] frame = frames.readNBytes(FRAME);
            frame.length == FRAME;
            frame = frames.readNBytes(FRAME)) {
          byte[] destination = Arrays.copyOf(frame, 6);
          byte[] target = Arrays.copyOfRange(frame, 38, 42);
          if (frame[21] == 1
              && (Arrays.equals(destination, EVERYONE) || Arrays.equals(destination, mac))
              && addresses.contains(InetAddress.getByAddress(target).getHostAddress())) {
            send(2, target, Arrays.copyOfRange(frame, 22, 28), Arrays.copyOfRange(frame, 28, 32));
            answers.incrementAndGet();
          }
        }
      } catch (IOException e) {
        if (!e.getMessage().contains("closed")) {
          throw new UncheckedIOException(e);
        }
      }
    }

    private synchronized void send(int operation, byte[] address, byte[] toMac, byte[] to)
        throws IOException {
      OutputStream out = socat.getOutputStream();
      out.write(
          ByteBuffer.allocate(FRAME)
              .put(toMac)
              .put(mac)
              .put(HexFormat.of().parseHex("0806000108000604"))
              .putShort((short) operation)
              .put(mac)
              .put(address)
              .put(toMac)
              .put(to)
              .array());
      out.flush();
    }
  }
}
