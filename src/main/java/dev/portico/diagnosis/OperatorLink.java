package dev.portico.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.report.Link;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.time.Duration;
import java.util.Optional;

/** Whether an operator leads. Without one, every status is as old as its last write. */
public final class OperatorLink {

  private static final String NAME = "operator";

  /** Beyond the Lease's own duration, for a change of leader and for this machine's clock. */
  private static final Duration GRACE = Duration.ofSeconds(45);

  private OperatorLink() {}

  /** For a chain that relies on what the operator last wrote. */
  public static Optional<Link> warning(Viewpoint view) {
    return Optional.of(of(view)).filter(Link::breaks).map(Link::asWarning);
  }

  public static Link of(Viewpoint view) {
    String namespace = view.porticoNamespace();
    Seen<Lease> lease =
        view.lookup().get(Lease.class, new ObjectKey(namespace, Names.OPERATOR_LEASE));
    if (lease.isDenied()) {
      return lease.unknown(NAME);
    }
    if (lease.isAbsent()) {
      return Link.broken(
          NAME,
          "OperatorNotRunning",
          "No operator has run in namespace " + namespace + ".",
          "Install Portico, or name its namespace with --portico-namespace.");
    }
    LeaseSpec spec = requireNonNullElse(lease.items().get(0).getSpec(), new LeaseSpec());
    String holder = requireNonNullElse(spec.getHolderIdentity(), "");
    boolean current =
        spec.getRenewTime() != null
            && spec.getRenewTime()
                .toInstant()
                .plusSeconds(requireNonNullElse(spec.getLeaseDurationSeconds(), 0))
                .plus(GRACE)
                .isAfter(view.now());
    return current && !holder.isEmpty()
        ? Link.ok(NAME, holder + " leads")
        : Link.broken(
            NAME,
            "OperatorNotRunning",
            "No operator holds Lease "
                + namespace
                + "/"
                + Names.OPERATOR_LEASE
                + ", so changes wait and every status may be out of date.",
            "Look at `kubectl get pods -n " + namespace + "`.");
  }
}
