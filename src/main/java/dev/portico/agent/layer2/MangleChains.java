package dev.portico.agent.layer2;

import dev.portico.agent.iptables.Iptables;
import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.iptables.NftCommand;
import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.NftListing;
import dev.portico.agent.iptables.rules.RestoreScript;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Some chains of the mangle table, and the jumps to them. Other programs keep native nftables rules
 * in that table, and iptables can then only add to it, so nft does the reading and deleting.
 */
record MangleChains(IpFamily family, IptablesBackend backend, List<String> names) {
  private static final NftCommand NFT = new NftCommand(List.of());

  /**
   * What the table holds.
   *
   * @param listing present if only nft can read the table
   */
  private record Content(IptablesSave saved, Optional<NftListing> listing) {}

  /** One line for each rule and jump. It differs after any change to them. */
  List<String> fingerprint() throws IOException, InterruptedException {
    IptablesSave saved = content(save()).saved();
    List<String> lines = new ArrayList<>();
    for (String name : names) {
      saved
          .chains(IptablesTable.MANGLE)
          .getOrDefault(name, List.of())
          .forEach(rule -> lines.add(name + " " + rule));
    }
    hooks(saved).forEach(hook -> lines.add(hook.toString()));
    return lines;
  }

  /** The rules are lines for iptables-restore, and include the jumps. */
  void replace(List<String> rules) throws IOException, InterruptedException {
    Content present = content(save());
    if (present.listing().isEmpty()) {
      restore(hooks(present.saved()), rules);
    } else {
      // The new jumps come before the old ones go, so that no packet meets neither.
      restore(List.of(), rules);
      NFT.apply(present.listing().get().unhooking(names::contains));
    }
  }

  void remove() throws IOException, InterruptedException {
    // Merely reading a legacy table would create it.
    Path tables =
        Path.of("/proc/net", family == IpFamily.IPV4 ? "ip_tables_names" : "ip6_tables_names");
    if (backend == IptablesBackend.LEGACY
        && !(Files.exists(tables) && Files.readAllLines(tables).contains("mangle"))) {
      return;
    }
    IptablesSave.Parser save;
    try {
      save = save();
    } catch (IOException unsupported) {
      // A kernel without this family or backend has none of its rules either.
      return;
    }
    Content present = content(save);
    if (present.listing().isPresent()) {
      NFT.apply(present.listing().get().removal(names::contains));
    } else if (names.stream().anyMatch(present.saved().chains(IptablesTable.MANGLE)::containsKey)) {
      restore(hooks(present.saved()), names.stream().map(name -> "-X " + name).toList());
    }
  }

  private IptablesSave.Parser save() throws IOException, InterruptedException {
    return new Iptables(backend, family).scan("-t", "mangle");
  }

  private Content content(IptablesSave.Parser save) throws IOException, InterruptedException {
    if (save.unreadable().isEmpty()) {
      return new Content(save.result(), Optional.empty());
    }
    NftListing listing = NFT.list(family, IptablesTable.MANGLE);
    return new Content(listing.asSaved(), Optional.of(listing));
  }

  private List<BaseChains.Hook> hooks(IptablesSave saved) {
    return saved.hooksTo(IptablesTable.MANGLE, names::contains);
  }

  /** Empties the chains, deletes these jumps and runs the commands, all in one transaction. */
  private void restore(List<BaseChains.Hook> unhook, List<String> commands)
      throws IOException, InterruptedException {
    RestoreScript script = new RestoreScript();
    script.section(
        IptablesTable.MANGLE,
        names.stream().collect(Collectors.toMap(name -> name, name -> List.of())),
        Stream.concat(unhook.stream().map(hook -> "-D " + hook), commands.stream()).toList(),
        Set.of());
    new Iptables(backend, family).restore(script);
  }
}
