package dev.portico.cli.migrate.nginx;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.LoadBalancerClass;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.operator.ingress.nginx.config.ControllerConfigCheck;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.List;

/** The LoadBalancerClass for one controller while it is being put together. */
final class ClassDraft {
  final String name;
  final ObjectNode spec;
  final ObjectNode haproxy;
  final ObjectNode ingressNginx;
  final List<Problem> problems = new ArrayList<>();
  private final ObjectNode manifest;

  ClassDraft(String name, List<String> waived) {
    this.name = name;
    manifest = Conversion.manifest(LoadBalancerClass.class, ObjectKey.clusterScoped(name));
    spec = manifest.putObject("spec");
    haproxy = spec.putObject("haproxy");
    ingressNginx = spec.putObject("ingressNginx");
    Conversion.set(spec, "waivedProtections", waived);
  }

  ObjectNode manifest() {
    return manifest;
  }

  LoadBalancerClass build() {
    return Conversion.JSON.convertValue(manifest, LoadBalancerClass.class);
  }

  /**
   * The class to try the Ingresses under. Its ports are the usual ones, since those of the draft
   * last only until the cut-over, and would give every redirect a warning.
   */
  LoadBalancerClass forTrial() {
    ObjectNode copy = manifest.deepCopy();
    copy.withObject("/spec/haproxy/exposure").retain("externalTrafficPolicy");
    return Conversion.JSON.convertValue(copy, LoadBalancerClass.class);
  }

  ObjectField field(String path) {
    return new ObjectField(LoadBalancerClass.KIND, ObjectKey.clusterScoped(name), path);
  }

  void add(Reason reason, ObjectField field, String fault, String remedy) {
    problems.add(reason.at(field, fault, remedy));
  }

  /** For a setting that may restrict access. The key is what waives it. */
  void unenforced(ObjectField field, String key, String fault, String remedy) {
    problems.add(ControllerConfigCheck.unenforced(field, key, fault, remedy, build().getSpec()));
  }

  /** A remedy that changes the applied class. */
  String patch(String json) {
    return "run `kubectl patch loadbalancerclass "
        + name
        + " --type merge --patch '{\"spec\":"
        + json
        + "}'`";
  }
}
