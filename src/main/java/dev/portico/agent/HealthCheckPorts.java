package dev.portico.agent;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.agent.node.LocalAddresses;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.net.SocketException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells load balancers whether this node has endpoints of a Service whose policy is Local. */
final class HealthCheckPorts implements AutoCloseable {
  private record Check(int port, int readyHere) {}

  private record Socket(String address, int port) {}

  private final Vertx vertx;
  private final Supplier<NodeProfile> node;
  private final BooleanSupplier agentHealthy;
  private final ServiceEvents events;

  /** Read by the listeners, and replaced whole for each Service. */
  private final Map<ObjectKey, Map<IpFamily, Check>> checks = new ConcurrentHashMap<>();

  private final Map<ObjectKey, Map<Socket, RetryingHttpListener>> listeners = new HashMap<>();
  private Set<String> addresses = Set.of();

  HealthCheckPorts(
      Vertx vertx, Supplier<NodeProfile> node, BooleanSupplier agentHealthy, ServiceEvents events) {
    this.vertx = vertx;
    this.node = node;
    this.agentHealthy = agentHealthy;
    this.events = events;
  }

  /** Takes the ports of Services whose rules are in the kernel. */
  synchronized void update(IpFamily family, Map<ObjectKey, List<PortPlan>> services) {
    services.forEach(
        (service, ports) -> {
          int port = ports.isEmpty() ? 0 : ports.get(0).external().healthCheckNodePort();
          if (port == 0 && !checks.containsKey(service)) {
            return;
          }
          Map<IpFamily, Check> both = new EnumMap<>(IpFamily.class);
          both.putAll(checks.getOrDefault(service, Map.of()));
          both.compute(family, (same, old) -> port == 0 ? null : new Check(port, readyHere(ports)));
          checks.compute(service, (same, old) -> both.isEmpty() ? null : both);
          listen(service);
        });
  }

  /** Follows the node's addresses, where node ports are limited to some of them. */
  synchronized void refreshAddresses() throws SocketException {
    NodeProfile profile = node.get();
    Set<String> now =
        Stream.of(IpFamily.values())
                .map(IpFamily::everything)
                .allMatch(profile.nodePortRanges()::contains)
            ? Set.of(RetryingHttpListener.EVERY_ADDRESS)
            : LocalAddresses.withNodePorts(profile).stream()
                .map(IpAddress::toString)
                .collect(Collectors.toSet());
    if (!now.equals(addresses)) {
      addresses = now;
      checks.keySet().forEach(this::listen);
    }
  }

  @Override
  public synchronized void close() {
    listeners.values().forEach(open -> open.values().forEach(RetryingHttpListener::close));
  }

  private void listen(ObjectKey service) {
    Map<Socket, RetryingHttpListener> before = listeners.getOrDefault(service, Map.of());
    Map<Socket, RetryingHttpListener> after = new HashMap<>();
    for (Check check : checks.getOrDefault(service, Map.of()).values()) {
      for (String address : addresses) {
        after.computeIfAbsent(
            new Socket(address, check.port()),
            socket ->
                Objects.requireNonNullElseGet(before.get(socket), () -> open(service, socket)));
      }
    }
    before.forEach(
        (socket, listener) -> {
          if (!after.containsKey(socket)) {
            listener.close();
          }
        });
    listeners.compute(service, (same, old) -> after.isEmpty() ? null : after);
  }

  private RetryingHttpListener open(ObjectKey service, Socket socket) {
    return new RetryingHttpListener(
        vertx,
        socket.address(),
        socket.port(),
        request -> answer(service, request),
        cause -> events.cannotListen(service, socket.port(), cause));
  }

  private void answer(ObjectKey service, HttpServerRequest request) {
    IpFamily family =
        request.localAddress().hostAddress().contains(":") ? IpFamily.IPV6 : IpFamily.IPV4;
    Check check = checks.getOrDefault(service, Map.of()).get(family);
    int count = check == null ? 0 : check.readyHere();
    boolean healthy = agentHealthy.getAsBoolean();
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.putObject("service").put("namespace", service.namespace()).put("name", service.name());
    body.put("localEndpoints", count).put("serviceProxyHealthy", healthy);
    request.response().putHeader("X-Load-Balancing-Endpoint-Weight", Integer.toString(count));
    RetryingHttpListener.answer(request, healthy && count > 0, body);
  }

  /** A pod counts once, however many ports it serves. */
  private static int readyHere(List<PortPlan> ports) {
    return ports.stream()
        .map(PortPlan::endpoints)
        .filter(choice -> choice.readyHere() > 0)
        .flatMap(choice -> choice.local().stream().map(IpPort::ip))
        .collect(Collectors.toSet())
        .size();
  }
}
