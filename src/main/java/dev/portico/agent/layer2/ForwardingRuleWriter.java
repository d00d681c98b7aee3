package dev.portico.agent.layer2;

import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.layer2.election.ForwardingRules;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Writes one family's {@link ForwardingRules}. They are separate from the guard rules, so that a
 * kernel without the TEE target can still hold an address.
 */
final class ForwardingRuleWriter {
  private final MangleChains chains;
  private Optional<List<String>> applied = Optional.empty();

  ForwardingRuleWriter(IpFamily family, IptablesBackend backend) {
    chains = new MangleChains(family, backend, ForwardingRules.CHAINS);
  }

  void sync(List<String> rules) throws IOException, InterruptedException {
    if (applied.equals(Optional.of(rules))) {
      return;
    }
    applied = Optional.empty();
    if (rules.isEmpty()) {
      chains.remove();
    } else {
      chains.replace(
          Stream.concat(rules.stream(), Stream.of("-I PREROUTING " + ForwardingRules.HOOK))
              .toList());
    }
    applied = Optional.of(rules);
  }

  boolean isEmpty() {
    return applied.filter(List::isEmpty).isPresent();
  }
}
