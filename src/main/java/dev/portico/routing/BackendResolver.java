package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ExternalNameFault;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Resolves a reference to a Service's port. */
public final class BackendResolver {
  private static final Map<String, Protocol> APP_PROTOCOLS =
      Map.of(
          "http", Protocol.HTTP,
          "kubernetes.io/ws", Protocol.HTTP,
          "https", Protocol.HTTPS,
          "kubernetes.io/wss", Protocol.HTTPS,
          "kubernetes.io/h2c", Protocol.H2C,
          "h2c", Protocol.H2C,
          "http2", Protocol.H2C,
          "grpc", Protocol.H2C,
          "h2", Protocol.H2,
          "grpcs", Protocol.H2);

  /** Without a backend there is a problem that says why. With one, there may be a warning. */
  public record Resolution(Optional<ServiceBackend> backend, Optional<Problem> problem) {
    public static Resolution failed(Problem problem) {
      return new Resolution(Optional.empty(), Optional.of(problem));
    }
  }

  private BackendResolver() {}

  public static Resolution resolve(
      ObjectField field,
      ObjectKey name,
      IntOrString port,
      ClusterView cluster,
      LoadBalancerClassSpec classSpec) {
    Optional<Service> service = cluster.service(name);
    if (service.isEmpty()) {
      return Resolution.failed(
          Reason.SERVICE_NOT_FOUND.at(
              field,
              "Service " + name + " does not exist, so its requests get 503",
              "Create it, or correct the name"));
    }
    ServiceSpec spec = service.get().getSpec();
    String externalName =
        "ExternalName".equals(spec.getType())
            ? spec.getExternalName().replaceFirst("\\.$", "")
            : null;
    if (externalName != null && !classSpec.allowExternalName()) {
      return Resolution.failed(
          Reason.EXTERNAL_NAME_NOT_ALLOWED.at(
              field,
              "Service " + name + " is of type ExternalName, so its requests get 503",
              "Use a Service with endpoints, or ask for spec.allowExternalName in the"
                  + " LoadBalancerClass"));
    }
    if (externalName != null
        && !IpAddress.parse(externalName).map(IpAddress::isSafeTarget).orElse(true)) {
      return Resolution.failed(ExternalNameFault.FORBIDDEN.in(name, externalName));
    }
    List<ServicePort> tcpPorts = tcpPorts(service.get());
    Optional<ServicePort> found =
        tcpPorts.stream()
            .filter(each -> refersTo(port, each))
            .findFirst()
            // An ExternalName Service need not list its ports.
            .or(
                () ->
                    Optional.ofNullable(externalName == null ? null : port.getIntVal())
                        .map(number -> new ServicePortBuilder().withPort(number).build()));
    if (found.isEmpty()) {
      return Resolution.failed(
          Reason.PORT_NOT_FOUND.at(
              field,
              "Service "
                  + name
                  + " has no TCP port "
                  + port.getValue()
                  + ", so its requests get 503",
              tcpPorts.isEmpty()
                  ? "Add the port to the Service"
                  : "Use one of " + describe(tcpPorts)));
    }
    return backend(name, spec, found.get(), externalName);
  }

  public static List<ServicePort> tcpPorts(Service service) {
    return service.getSpec().getPorts().stream()
        .filter(port -> requireNonNullElse(port.getProtocol(), "TCP").equals("TCP"))
        .toList();
  }

  public static boolean refersTo(IntOrString nameOrNumber, ServicePort port) {
    return nameOrNumber
        .getValue()
        .equals(nameOrNumber.getIntVal() != null ? port.getPort() : port.getName());
  }

  private static Resolution backend(
      ObjectKey name, ServiceSpec spec, ServicePort port, @Nullable String externalName) {
    String appProtocol = requireNonNullElse(port.getAppProtocol(), "http");
    Protocol protocol = APP_PROTOCOLS.get(appProtocol.toLowerCase(Locale.ROOT));
    ServiceBackend backend =
        new ServiceBackend(
            name.name(),
            port.getPort(),
            requireNonNullElse(port.getName(), ""),
            requireNonNullElse(protocol, Protocol.HTTP),
            externalName);
    if (protocol != null) {
      return new Resolution(Optional.of(backend), Optional.empty());
    }
    ObjectField field =
        new ObjectField("Service", name, "spec.ports")
            .item(spec.getPorts().indexOf(port))
            .child("appProtocol");
    return new Resolution(
        Optional.of(backend),
        Optional.of(
            Reason.NO_EFFECT.at(
                field,
                ObjectField.quote(appProtocol) + " is unknown, so HTTP/1.1 is spoken",
                "Use one of " + String.join(", ", new TreeSet<>(APP_PROTOCOLS.keySet())))));
  }

  private static String describe(List<ServicePort> ports) {
    return ports.stream()
        .limit(10)
        .map(
            port ->
                port.getPort()
                    + (requireNonNullElse(port.getName(), "").isEmpty()
                        ? ""
                        : " (" + port.getName() + ")"))
        .collect(Collectors.joining(", "));
  }
}
