package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Host;
import dev.portico.routing.Slot;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One translation in progress: its input, and what its steps have noted. */
record Draft(
    Ingress ingress,
    Placement placement,
    LoadBalancerClassSpec rules,
    ClusterView cluster,
    Optional<RouteTableSpec> previous,
    List<Problem> problems,
    Map<Slot, Field> origins) {

  Field field(String path) {
    return Field.of(ingress, path);
  }

  ObjectKey sibling(String name) {
    return ObjectKey.of(ingress).sibling(name);
  }

  String loadBalancer() {
    return placement.loadBalancer();
  }

  void report(Problem problem) {
    problems.add(problem);
  }

  /** An empty host is any host. */
  Optional<Host> host(@Nullable String text, Field field) {
    Optional<Host> host =
        text == null || text.isEmpty()
            ? Optional.of(Host.ANY)
            : Host.parse(text)
                .orReport(
                    fault ->
                        report(
                            Reason.INVALID_HOST.at(
                                field,
                                Field.quote(text) + " " + fault + ", so it is not served",
                                "Write it like www.example.com or *.example.com")));
    host.ifPresent(valid -> origins.putIfAbsent(Slot.host(loadBalancer(), valid.name()), field));
    return host;
  }
}
