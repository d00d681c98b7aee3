package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.CreationOrder;
import dev.portico.api.HealthCheck;
import dev.portico.api.HealthCheck.Readiness;
import dev.portico.api.HealthCheck.Request;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.core.Pods;
import dev.portico.problem.Parsed;
import dev.portico.routing.ClusterView;
import dev.portico.routing.HealthCheckPath;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.HTTPGetAction;
import io.fabric8.kubernetes.api.model.HTTPHeader;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.TCPSocketAction;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the readiness probe and the port numbers of the pods behind a Service port. */
public final class ReadinessProbes {
  private final List<Pod> pods;
  private final IntOrString targetPort;
  private final Protocol protocol;
  private final boolean selects;

  /** A probe to use, or why there is none. */
  record Choice(Optional<Readiness> probe, Optional<String> passedOver) {
    static final Choice NONE = new Choice(Optional.empty(), Optional.empty());

    static Choice passedOver(String why) {
      return new Choice(Optional.empty(), Optional.of(why));
    }
  }

  ReadinessProbes(Service service, ServicePort port, Protocol protocol, ClusterView cluster) {
    this.pods =
        cluster.podsFor(service).stream()
            .filter(pod -> isLive(pod) && selects(service, pod))
            .sorted(Comparator.comparing(CreationOrder::of))
            .toList();
    this.targetPort = requireNonNullElse(port.getTargetPort(), new IntOrString(port.getPort()));
    this.protocol = protocol;
    this.selects = !service.getSpec().getSelector().isEmpty();
  }

  public static boolean selects(Service service, Pod pod) {
    Map<String, String> selector = service.getSpec().getSelector();
    return !selector.isEmpty()
        && pod.getMetadata().getLabels().entrySet().containsAll(selector.entrySet());
  }

  public static boolean isLive(Pod pod) {
    return pod.getSpec() != null && !pod.isMarkedForDeletion() && !Pods.isFinished(pod);
  }

  /**
   * The check in force stays while any pod has it, and while there are no pods. So a rollout
   * changes it once, when the last old pod goes, and one that is rolled back never does.
   */
  Choice choose(Optional<HealthCheck> previous) {
    if (!selects) {
      return Choice.passedOver("The Service has no selector.");
    }
    Choice before =
        previous
            .map(
                check ->
                    new Choice(
                        Optional.ofNullable(check.probe()),
                        Optional.ofNullable(check.passedOver())))
            .filter(
                choice -> choice.probe().filter(probe -> !fits(probe.request().type())).isEmpty())
            .orElse(Choice.NONE);
    List<Choice> offered = pods.stream().map(this::of).distinct().toList();
    if (offered.isEmpty() || (before.probe().isPresent() && offered.contains(before))) {
      return before;
    }
    return offered.stream()
        .filter(choice -> choice.probe().isPresent())
        .findFirst()
        .orElse(offered.get(0));
  }

  /** A named port may have several numbers during a rollout. */
  List<Integer> targetPorts(List<Integer> previous) {
    if (targetPort.getIntVal() != null) {
      return List.of(targetPort.getIntVal());
    }
    return pods.isEmpty()
        ? previous
        : pods.stream()
            .flatMap(pod -> number(targetPort, containers(pod)).stream())
            .distinct()
            .sorted()
            .toList();
  }

  private Choice of(Pod pod) {
    List<Container> containers = containers(pod);
    Optional<Integer> serving = number(targetPort, containers);
    if (serving.isEmpty()) {
      return Choice.passedOver("No container has a port named " + targetPort.getStrVal() + ".");
    }
    int port = serving.get();
    List<Container> declaring =
        containers.stream()
            .filter(
                each ->
                    each.getPorts().stream()
                        .anyMatch(declared -> declared.getContainerPort() == port))
            .toList();
    // Declaring a port is optional, so without that any container may be the one that serves it.
    List<Choice> choices =
        (declaring.isEmpty() ? containers : declaring)
            .stream()
                .filter(each -> each.getReadinessProbe() != null)
                .map(each -> of(each, port))
                .toList();
    return choices.stream()
        .filter(choice -> choice.probe().isPresent())
        .findFirst()
        .or(() -> choices.stream().findFirst())
        .orElse(
            Choice.passedOver(
                "The container that serves port " + port + " has no readiness probe."));
  }

  private Choice of(Container container, int serving) {
    Probe probe = container.getReadinessProbe();
    Parsed<Request> request = request(probe, container, serving);
    if (request instanceof Parsed.Invalid<Request> invalid) {
      return Choice.passedOver(
          "The probe of container " + container.getName() + " " + invalid.fault() + ".");
    }
    int period = requireNonNullElse(probe.getPeriodSeconds(), 10);
    int timeout = requireNonNullElse(probe.getTimeoutSeconds(), 1);
    return new Choice(
        request.ifValid().map(valid -> new Readiness(valid, period, timeout)), Optional.empty());
  }

  private Parsed<Request> request(Probe probe, Container container, int serving) {
    Optional<IntOrString> port =
        Optional.ofNullable(probe.getHttpGet())
            .map(HTTPGetAction::getPort)
            .or(() -> Optional.ofNullable(probe.getTcpSocket()).map(TCPSocketAction::getPort))
            .or(
                () ->
                    Optional.ofNullable(probe.getGrpc())
                        .map(grpc -> new IntOrString(grpc.getPort())));
    if (port.isEmpty()) {
      return new Parsed.Invalid<>("runs a command");
    }
    if (!number(port.get(), List.of(container)).equals(Optional.of(serving))) {
      return new Parsed.Invalid<>(
          "asks port " + port.get().getValue() + ", while requests go to " + serving);
    }
    if (probe.getHttpGet() != null) {
      return http(probe.getHttpGet());
    }
    if (probe.getTcpSocket() != null) {
      return isSet(probe.getTcpSocket().getHost())
          ? new Parsed.Invalid<>("asks another host")
          : new Parsed.Valid<>(new Request(HealthCheck.Type.TCP, null, null, null, null));
    }
    String name = requireNonNullElse(probe.getGrpc().getService(), "");
    if (!name.matches("[-\\w./]{0,256}")) {
      return new Parsed.Invalid<>("names a gRPC service with unusual characters");
    }
    return fitting(
        new Request(HealthCheck.Type.GRPC, null, null, null, name.isEmpty() ? null : name));
  }

  private Parsed<Request> http(HTTPGetAction get) {
    if (isSet(get.getHost())) {
      return new Parsed.Invalid<>("asks another host");
    }
    List<HTTPHeader> headers = get.getHttpHeaders();
    if (headers.size() > 1
        || headers.stream().anyMatch(header -> !header.getName().equalsIgnoreCase("Host"))) {
      return new Parsed.Invalid<>("sends a header other than Host");
    }
    String host = headers.isEmpty() ? null : headers.get(0).getValue();
    if (host != null && !host.matches("[-\\w.:]{1,260}")) {
      return new Parsed.Invalid<>("sends a Host header that is not a host");
    }
    String given = requireNonNullElse(get.getPath(), "");
    String path = given.startsWith("/") ? given : "/" + given;
    if (HealthCheckPath.parse(path).ifValid().isEmpty()) {
      return new Parsed.Invalid<>("has a path that is too long or has unusual characters");
    }
    HealthCheck.Type secure =
        protocol == Protocol.H2 ? HealthCheck.Type.HTTP2 : HealthCheck.Type.HTTPS;
    return fitting(
        new Request(
            "HTTPS".equals(get.getScheme()) ? secure : HealthCheck.Type.HTTP,
            null,
            path,
            host,
            null));
  }

  private Parsed<Request> fitting(Request request) {
    return fits(request.type())
        ? new Parsed.Valid<>(request)
        : new Parsed.Invalid<>(
            "speaks " + request.type() + ", while the Service port speaks " + protocol);
  }

  private boolean fits(HealthCheck.Type type) {
    return switch (type) {
      case TCP -> true;
      case HTTP, GRPC -> protocol == Protocol.HTTP || protocol == Protocol.H2C;
      case HTTPS -> protocol == Protocol.HTTPS;
      case HTTP2 -> protocol == Protocol.H2;
    };
  }

  private static boolean isSet(@Nullable String text) {
    return text != null && !text.isEmpty();
  }

  /** The pod's long-running containers, sidecars included. */
  public static List<Container> containers(Pod pod) {
    return Stream.concat(
            pod.getSpec().getContainers().stream(),
            pod.getSpec().getInitContainers().stream()
                .filter(each -> "Always".equals(each.getRestartPolicy())))
        .toList();
  }

  private static Optional<Integer> number(IntOrString port, List<Container> containers) {
    return Optional.ofNullable(port.getIntVal())
        .or(
            () ->
                containers.stream()
                    .flatMap(container -> container.getPorts().stream())
                    .filter(declared -> port.getStrVal().equals(declared.getName()))
                    .map(ContainerPort::getContainerPort)
                    .findFirst());
  }
}
