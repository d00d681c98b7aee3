package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ServiceBackend.Protocol;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import java.util.Optional;

/**
 * A path or the default backend, as the Ingress has it.
 *
 * @param pathType empty for the default backend
 * @param service empty for another kind of backend
 * @param protocol what Portico would speak; empty before the backend is looked up
 */
record IngressPath(String path, String pathType, String service, Optional<Protocol> protocol) {

  static IngressPath of(HTTPIngressPath path, Optional<Protocol> protocol) {
    return new IngressPath(
        requireNonNullElse(path.getPath(), ""),
        requireNonNullElse(path.getPathType(), "ImplementationSpecific"),
        serviceOf(path.getBackend()),
        protocol);
  }

  static IngressPath ofDefault(IngressBackend backend, Optional<Protocol> protocol) {
    return new IngressPath("/", "", serviceOf(backend), protocol);
  }

  boolean isDefaultBackend() {
    return pathType.isEmpty();
  }

  boolean isImplementationSpecific() {
    return pathType.equals("ImplementationSpecific");
  }

  boolean isRoot() {
    return path.isEmpty() || path.equals("/") || path.equals("/*");
  }

  boolean lacksTls() {
    return protocol.filter(each -> each == Protocol.HTTP || each == Protocol.H2C).isPresent();
  }

  boolean lacksHttp2() {
    return protocol.filter(each -> each == Protocol.HTTP || each == Protocol.HTTPS).isPresent();
  }

  private static String serviceOf(IngressBackend backend) {
    return backend.getService() == null ? "" : backend.getService().getName();
  }
}
