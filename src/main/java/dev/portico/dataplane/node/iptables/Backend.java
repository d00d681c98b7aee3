package dev.portico.dataplane.node.iptables;

import dev.portico.dataplane.node.iptables.plan.Frame;
import dev.portico.dataplane.node.iptables.plan.Saved;
import dev.portico.dataplane.node.iptables.plan.Table;
import dev.portico.routing.Family;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The kernel has two implementations of iptables, and neither sees the other's rules. */
public enum Backend {
  NFT,
  LEGACY;

  private static final List<String> KUBELET_HINTS =
      List.of("KUBE-IPTABLES-HINT", "KUBE-KUBELET-CANARY");

  /** The one in which kubelet left its hint; failing that the one in use, and otherwise nft. */
  public static Backend ofThisHost() throws InterruptedException {
    boolean nftWorks = false;
    for (Family family : Family.values()) {
      Optional<Saved> mangle = saved(NFT, family, "-t", "mangle");
      if (mangle.filter(Backend::hasHint).isPresent()) {
        return NFT;
      }
      nftWorks |= mangle.isPresent();
    }
    for (Family family : Family.values()) {
      // Naming a table would create it, and every packet would pass through it from then on.
      if (saved(LEGACY, family).filter(all -> hasHint(all) || hasProxy(all)).isPresent()) {
        return LEGACY;
      }
    }
    return nftWorks ? NFT : LEGACY;
  }

  public Backend other() {
    return this == NFT ? LEGACY : NFT;
  }

  /** Such as {@code ip6tables-nft}; add {@code -save} or {@code -restore}. */
  public String program(Family family) {
    return (family == Family.IPV4 ? "iptables-" : "ip6tables-") + this;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static Optional<Saved> saved(Backend backend, Family family, String... options)
      throws InterruptedException {
    try {
      return Optional.of(new Iptables(backend, family).save(options));
    } catch (IOException unusable) {
      return Optional.empty();
    }
  }

  private static boolean hasHint(Saved saved) {
    return KUBELET_HINTS.stream().anyMatch(saved.chains(Table.MANGLE)::containsKey);
  }

  private static boolean hasProxy(Saved saved) {
    return saved.chains(Table.NAT).keySet().stream()
        .anyMatch(chain -> Frame.owns(chain) || chain.equals("KUBE-SERVICES"));
  }
}
