package dev.portico.proxy.config;

import dev.portico.net.IpPort;
import dev.portico.problem.Parsed;
import dev.portico.routing.PasswordFile;
import dev.portico.routing.RouteTarget;
import java.util.Optional;
import java.util.Set;

/** Where {@link DesiredConfig} looks up what routes refer to. No method may block. */
public interface ConfigSources {
  Set<IpPort> endpoints(RouteTarget.Endpoints target);

  Set<IpPort> endpoints(RouteTarget.External target);

  /** Empty until the copy of that name has been seen. */
  Optional<Parsed<PemBundle>> keyPair(String copyName);

  /** Likewise. Safe on any thread. */
  Optional<PasswordFile> passwords(String copyName);
}
