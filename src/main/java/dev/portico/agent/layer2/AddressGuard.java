package dev.portico.agent.layer2;

import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.layer2.election.GuardRules;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.ServiceAddresses;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Keeps one family's {@link GuardRules} in the kernel, also after someone has flushed them. */
final class AddressGuard {
  private static final long CHECK_MILLIS = 5000;

  private final MangleChains chains;
  private final MangleChains ofOtherBackend;
  private Optional<Map<IpAddress, Set<ServiceAddresses.Port>>> applied = Optional.empty();
  private Optional<List<String>> saved = Optional.empty();
  private long checkedAt;

  AddressGuard(IpFamily family, IptablesBackend backend) {
    chains = new MangleChains(family, backend, GuardRules.CHAINS);
    ofOtherBackend = new MangleChains(family, backend.other(), GuardRules.CHAINS);
  }

  void sync(Map<IpAddress, Set<ServiceAddresses.Port>> held, long now)
      throws IOException, InterruptedException {
    boolean unchanged = applied.equals(Optional.of(held));
    if (unchanged && (held.isEmpty() || now - checkedAt < CHECK_MILLIS)) {
      return;
    }
    if (held.isEmpty()) {
      chains.remove();
    } else if (!unchanged || !saved.equals(Optional.of(chains.fingerprint()))) {
      List<String> rules = GuardRules.of(held);
      chains.replace(rules);
      // A flush between the write and the read must not be recorded as the correct state.
      saved = Optional.of(chains.fingerprint()).filter(read -> read.size() == rules.size());
    }
    if (applied.isEmpty()) {
      // An earlier agent may have used the other backend, and its ports would be out of date.
      ofOtherBackend.remove();
    }
    applied = Optional.of(held);
    checkedAt = now;
  }

  boolean isEmpty() {
    return applied.filter(Map::isEmpty).isPresent();
  }
}
