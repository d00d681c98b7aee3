package dev.portico.agent.iptables;

import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.agent.iptables.rules.IptablesSave;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.NftListing;
import dev.portico.agent.iptables.rules.RestoreScript;
import dev.portico.agent.node.CommandRunner;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The iptables programs of one backend and family.
 *
 * @param launcher words to put before each command
 */
public record Iptables(IptablesBackend backend, IpFamily family, List<String> launcher) {
  private static final String LOCK_WAIT_SECONDS = "5";

  /** Another program holds the xtables lock. Nothing is wrong with the rules. */
  public static final class Busy extends IOException {
    private static final long serialVersionUID = 1L;

    Busy() {
      super("another program holds the xtables lock");
    }
  }

  /** A script was not accepted, though its earlier sections may have been. */
  public static final class Refused extends IOException {
    private static final long serialVersionUID = 1L;

    Refused(String errorMessage) {
      super(errorMessage);
    }
  }

  public Iptables(IptablesBackend backend, IpFamily family) {
    this(backend, family, List.of());
  }

  /** Every table that exists, unless the options name one. */
  public IptablesSave save(String... options) throws IOException, InterruptedException {
    IptablesSave.Parser parser = scan(options);
    // If such a table were treated as empty, Portico would add its jumps again at every sync.
    if (IptablesTable.USED.stream().anyMatch(parser.unreadable()::contains)) {
      throw new IOException(
          "the nat or filter table holds nftables rules that iptables cannot read; move those to a"
              + " table of their own");
    }
    return parser.result();
  }

  public void restore(RestoreScript script) throws IOException, InterruptedException {
    if (script.isEmpty()) {
      return;
    }
    CommandRunner.Result result =
        run("-restore", script.toString(), "-w", LOCK_WAIT_SECONDS, "--noflush");
    if (result.status() != 0) {
      throw new Refused(result.errorMessage());
    }
  }

  /** Lists a single chain, which with nft costs the same whatever else the table holds. */
  public boolean has(IptablesTable table, BaseChains.Hook hook)
      throws IOException, InterruptedException {
    return run("", "", "-w", LOCK_WAIT_SECONDS, "-t", table.toString(), "-S", hook.chain())
        .orThrow()
        .contains("-A " + hook + "\n");
  }

  /** One chain's rules, whatever the table's other chains hold. Empty if there is no such chain. */
  public Optional<String> list(IptablesTable table, String chain)
      throws IOException, InterruptedException {
    return Optional.of(run("", "", "-w", LOCK_WAIT_SECONDS, "-t", table.toString(), "-S", chain))
        .filter(result -> result.status() == 0)
        .map(CommandRunner.Result::output);
  }

  /** Why this node cannot translate addresses of the family, if it cannot. */
  public Optional<String> whyUnusable() throws InterruptedException {
    try {
      has(IptablesTable.NAT, BaseChains.sentinel(IptablesTable.NAT));
      return Optional.empty();
    } catch (Busy e) {
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Runs the removal script, and returns whether there was anything to remove. A backend or family
   * that the node lacks counts as empty.
   */
  public boolean purge(Function<IptablesSave, RestoreScript> purge)
      throws IOException, InterruptedException {
    IptablesSave.Parser parser;
    try {
      parser = scan();
    } catch (IOException e) {
      if (whyUnusable().isPresent()) {
        return false;
      }
      throw e;
    }
    RestoreScript script = purge.apply(parser.result());
    restore(script);
    boolean removed = !script.isEmpty();
    NftCommand nft = new NftCommand(launcher);
    for (IptablesTable table : parser.unreadable()) {
      NftListing listing = nft.list(family, table);
      String removal = listing.removal(purge.apply(listing.asSaved()).chains(table)::contains);
      nft.apply(removal);
      removed |= !removal.isEmpty();
    }
    return removed;
  }

  /** Like {@link #save}, but also tells which tables cannot be read. */
  public IptablesSave.Parser scan(String... options) throws IOException, InterruptedException {
    IptablesSave.Parser parser = new IptablesSave.Parser();
    CommandRunner.scan(command("-save", options), parser).orThrow();
    return parser;
  }

  private List<String> command(String suffix, String... options) {
    List<String> command = new ArrayList<>(launcher);
    command.add(backend.program(family) + suffix);
    command.addAll(List.of(options));
    return command;
  }

  private CommandRunner.Result run(String suffix, String input, String... options)
      throws IOException, InterruptedException {
    CommandRunner.Result result = CommandRunner.run(command(suffix, options), input);
    if (result.status() != 0 && result.errors().contains("holding the xtables lock")) {
      throw new Busy();
    }
    return result;
  }
}
