package dev.portico.cli.manifest;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.LoadBalancerClass;
import dev.portico.net.DnsNames;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import io.fabric8.kubernetes.api.model.networking.v1.IngressSpec;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The API server's rules that go beyond a field's type, for the fields that Portico reads. */
final class ApiValidation {
  private static final List<String> PATH_TYPES =
      List.of("Exact", "Prefix", "ImplementationSpecific");
  private static final List<String> SERVICE_TYPES =
      List.of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName");

  private final Consumer<FieldError> errors;
  private boolean usable = true;

  private ApiValidation(Consumer<FieldError> errors) {
    this.errors = errors;
  }

  /** Reports each error, and returns whether the object can still be planned. */
  static boolean passes(HasMetadata object, Consumer<FieldError> errors) {
    ApiValidation validation = new ApiValidation(errors);
    validation.names(object);
    if (object instanceof Ingress ingress) {
      validation.ingress(ingress.getSpec());
    } else if (object instanceof Service service) {
      validation.service(service.getSpec());
    } else if (object instanceof Secret secret) {
      validation.secret(secret);
    } else if (object instanceof LoadBalancerClass given
        && (given.getSpec().haproxy() == null) == (given.getSpec().gcp() == null)) {
      validation.refuse(
          FieldError.invalid("spec", "it needs exactly one of haproxy and gcp", "Name one"));
    }
    return validation.usable;
  }

  private void names(HasMetadata object) {
    ObjectKey key = ObjectKey.of(object);
    if (!(object instanceof Service
        ? DnsNames.isLabel(key.name())
        : DnsNames.isSubdomain(key.name()))) {
      refuseName("metadata.name");
    }
    if (object instanceof Namespaced && !DnsNames.isLabel(key.namespace())) {
      refuseName("metadata.namespace");
    }
  }

  private void ingress(IngressSpec spec) {
    if (spec.getDefaultBackend() != null) {
      backend(spec.getDefaultBackend(), "spec.defaultBackend");
    }
    for (int r = 0; r < spec.getRules().size(); r++) {
      IngressRule rule = spec.getRules().get(r);
      String field = "spec.rules[" + r + "]";
      String host = requireNonNullElse(rule.getHost(), "");
      if (host.equals("*") || IpAddress.parse(host).isPresent()) {
        errors.accept(
            FieldError.invalid(
                field + ".host", "it must be a DNS name", "Leave it out to serve any host"));
      }
      List<HTTPIngressPath> paths = rule.getHttp() == null ? List.of() : rule.getHttp().getPaths();
      for (int p = 0; p < paths.size(); p++) {
        path(paths.get(p), field + ".http.paths[" + p + "]");
      }
    }
  }

  private void path(HTTPIngressPath path, String field) {
    if (path.getPathType() == null) {
      errors.accept(FieldError.missing(field + ".pathType", "Add pathType: Prefix, or Exact"));
    } else {
      oneOf(path.getPathType(), PATH_TYPES, field + ".pathType");
    }
    if (requireNonNullElse(path.getPath(), "").isEmpty()
        && ("Exact".equals(path.getPathType()) || "Prefix".equals(path.getPathType()))) {
      errors.accept(FieldError.missing(field + ".path", "Add path: /"));
    }
    backend(path.getBackend(), field + ".backend");
  }

  private void backend(IngressBackend backend, String field) {
    if (backend.getService() == null) {
      if (backend.getResource() == null) {
        refuse(FieldError.missing(field + ".service", "Add it, with a name and a port"));
      }
      return;
    }
    ServiceBackendPort port = backend.getService().getPort();
    if (requireNonNullElse(port.getName(), "").isEmpty() == (port.getNumber() == null)) {
      refuse(
          FieldError.invalid(
              field + ".service.port", "it needs exactly one of name and number", "Give one"));
    }
  }

  private void service(ServiceSpec spec) {
    oneOf(spec.getType(), SERVICE_TYPES, "spec.type");
    if ("ExternalName".equals(spec.getType()) && spec.getExternalName() == null) {
      refuse(FieldError.missing("spec.externalName", "Add it, or use another type"));
    } else if ("ExternalName".equals(spec.getType())
        && !DnsNames.isSubdomain(spec.getExternalName().replaceFirst("\\.$", ""))) {
      refuse(
          FieldError.invalid(
              "spec.externalName",
              ObjectField.quote(spec.getExternalName()) + " is not a DNS name or an IPv4 address",
              "Write it in lower case, without a scheme or a port"));
    }
    for (int i = 0; i < spec.getPorts().size(); i++) {
      ServicePort port = spec.getPorts().get(i);
      String field = "spec.ports[" + i + "]";
      String name = requireNonNullElse(port.getName(), "");
      oneOf(port.getProtocol(), List.of("TCP", "UDP", "SCTP"), field + ".protocol");
      if (port.getPort() < 1 || port.getPort() > 65535) {
        refuse(FieldError.invalid(field + ".port", "it is out of range", "Use 1 to 65535"));
      }
      if (name.isEmpty() && spec.getPorts().size() > 1) {
        errors.accept(FieldError.missing(field + ".name", "Name each of several ports"));
      } else if (!name.isEmpty() && !DnsNames.isLabel(name)) {
        refuseName(field + ".name");
      }
    }
  }

  private void secret(Secret secret) {
    for (Map.Entry<String, String> entry : secret.getData().entrySet()) {
      try {
        Base64.getDecoder().decode(entry.getValue().replaceAll("[\r\n]", ""));
      } catch (IllegalArgumentException e) {
        String field = "data[" + entry.getKey() + "]";
        refuse(
            FieldError.invalid(field, "it is not base64", "Encode it, or move it to stringData"));
      }
    }
  }

  private void oneOf(String value, List<String> allowed, String field) {
    if (!allowed.contains(value)) {
      errors.accept(FieldError.unknownValue(field, value, allowed));
    }
  }

  private void refuseName(String field) {
    refuse(
        FieldError.invalid(
            field, "it is not a valid name", "Use lower-case letters, digits and hyphens"));
  }

  private void refuse(FieldError error) {
    usable = false;
    errors.accept(error);
  }
}
