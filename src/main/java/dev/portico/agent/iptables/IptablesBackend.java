package dev.portico.agent.iptables;

import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The kernel has two implementations of iptables, and neither sees the other's rules. */
public enum IptablesBackend {
  NFT,
  LEGACY;

  private static final List<String> KUBELET_HINTS =
      List.of("KUBE-IPTABLES-HINT", "KUBE-KUBELET-CANARY");

  /** The one in which kubelet left its hint; failing that the one in use, and otherwise nft. */
  public static IptablesBackend ofThisHost() throws IOException, InterruptedException {
    boolean nftWorks = false;
    for (IpFamily family : IpFamily.values()) {
      if (saved(NFT, family, "-t", "mangle").isPresent()) {
        if (hasHint(new Iptables(NFT, family))) {
          return NFT;
        }
        nftWorks = true;
      }
    }
    for (IpFamily family : IpFamily.values()) {
      // Naming a table would create it, and every packet would pass through it from then on.
      if (saved(LEGACY, family).filter(all -> hasHint(all) || hasProxy(all)).isPresent()) {
        return LEGACY;
      }
    }
    return nftWorks ? NFT : LEGACY;
  }

  public IptablesBackend other() {
    return this == NFT ? LEGACY : NFT;
  }

  /** Such as {@code ip6tables-nft}; add {@code -save} or {@code -restore}. */
  public String program(IpFamily family) {
    return (family == IpFamily.IPV4 ? "iptables-" : "ip6tables-") + this;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static Optional<IptablesSave> saved(
      IptablesBackend backend, IpFamily family, String... options) throws InterruptedException {
    try {
      return Optional.of(new Iptables(backend, family).save(options));
    } catch (IOException unusable) {
      return Optional.empty();
    }
  }

  /** A save would show nothing of a table that holds a native nftables rule. */
  private static boolean hasHint(Iptables iptables) throws IOException, InterruptedException {
    for (String hint : KUBELET_HINTS) {
      if (iptables.list(IptablesTable.MANGLE, hint).isPresent()) {
        return true;
      }
    }
    return false;
  }

  private static boolean hasHint(IptablesSave saved) {
    return KUBELET_HINTS.stream().anyMatch(saved.chains(IptablesTable.MANGLE)::containsKey);
  }

  private static boolean hasProxy(IptablesSave saved) {
    return saved.chains(IptablesTable.NAT).keySet().stream()
        .anyMatch(chain -> BaseChains.owns(chain) || chain.equals("KUBE-SERVICES"));
  }
}
