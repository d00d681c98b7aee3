package dev.portico.dataplane.haproxy.plan;

import dev.portico.routing.Parsed;
import dev.portico.routing.Target;
import java.util.Optional;
import java.util.Set;

/** Where the plan looks up what routes refer to. No method may block. */
public interface Sources {
  Set<Endpoint> endpoints(Target.Endpoints target);

  Set<Endpoint> endpoints(Target.External target);

  /** Empty until the copy of that name has been seen. */
  Optional<Parsed<PemBundle>> keyPair(String copyName);
}
