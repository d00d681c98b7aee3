package dev.portico.cli.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.StoredNames;
import dev.portico.cli.report.ChainLink;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.time.Duration;
import java.util.Optional;

/** Checks that an operator holds the leader Lease. Without one, any status may be stale. */
public final class OperatorLink {

  private static final String NAME = "operator";

  /** Added to the Lease's duration, to allow for a change of leader and for clock skew. */
  private static final Duration GRACE = Duration.ofSeconds(45);

  private OperatorLink() {}

  /** A warning if no operator runs, for a chain that relies on the statuses that it writes. */
  public static Optional<ChainLink> warning(DiagnosisContext context) {
    return Optional.of(of(context)).filter(ChainLink::breaks).map(ChainLink::asWarning);
  }

  public static ChainLink of(DiagnosisContext context) {
    String namespace = context.porticoNamespace();
    ReadResult<Lease> lease =
        context.lookup().get(Lease.class, new ObjectKey(namespace, StoredNames.OPERATOR_LEASE));
    if (lease.isDenied()) {
      return lease.unknown(NAME);
    }
    if (lease.isAbsent()) {
      return ChainLink.broken(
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
                .isAfter(context.now());
    return current && !holder.isEmpty()
        ? ChainLink.ok(NAME, holder + " leads")
        : ChainLink.broken(
            NAME,
            "OperatorNotRunning",
            "No operator holds Lease "
                + namespace
                + "/"
                + StoredNames.OPERATOR_LEASE
                + ", so changes wait and every status may be out of date.",
            "Look at `kubectl get pods -n " + namespace + "`.");
  }
}
