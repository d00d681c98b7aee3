package dev.portico.dataplane.node.iptables;

import dev.portico.dataplane.node.Programs;
import dev.portico.dataplane.node.iptables.plan.Frame;
import dev.portico.dataplane.node.iptables.plan.Saved;
import dev.portico.dataplane.node.iptables.plan.Script;
import dev.portico.dataplane.node.iptables.plan.Table;
import dev.portico.routing.Family;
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
public record Iptables(Backend backend, Family family, List<String> launcher) {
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

    Refused(String complaint) {
      super(complaint);
    }
  }

  public Iptables(Backend backend, Family family) {
    this(backend, family, List.of());
  }

  /** Every table that exists, unless the options name one. */
  public Saved save(String... options) throws IOException, InterruptedException {
    Saved.Parser parser = new Saved.Parser();
    Programs.scan(command("-save", options), parser).orThrow();
    // Taking such a table for empty, Portico would add its jumps to it again and again.
    return parser
        .result()
        .orElseThrow(
            () ->
                new IOException(
                    "the nat or filter table holds nftables rules that iptables cannot read; move"
                        + " those to a table of their own"));
  }

  public void restore(Script script) throws IOException, InterruptedException {
    if (script.isEmpty()) {
      return;
    }
    Programs.Result result =
        run("-restore", script.toString(), "-w", LOCK_WAIT_SECONDS, "--noflush");
    if (result.status() != 0) {
      throw new Refused(result.complaint());
    }
  }

  /** Lists a single chain, which with nft costs the same whatever else the table holds. */
  public boolean has(Table table, Frame.Hook hook) throws IOException, InterruptedException {
    return run("", "", "-w", LOCK_WAIT_SECONDS, "-t", table.toString(), "-S", hook.chain())
        .orThrow()
        .contains("-A " + hook + "\n");
  }

  /** Why this node cannot translate addresses of the family, if it cannot. */
  public Optional<String> obstacle() throws InterruptedException {
    try {
      has(Table.NAT, Frame.sentinel(Table.NAT));
      return Optional.empty();
    } catch (Busy e) {
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Applies the purge, and says whether there was anything to remove. A backend or family that the
   * node lacks holds nothing.
   */
  public boolean purge(Function<Saved, Script> purge) throws IOException, InterruptedException {
    Script script;
    try {
      script = purge.apply(save());
    } catch (IOException e) {
      if (obstacle().isPresent()) {
        return false;
      }
      throw e;
    }
    restore(script);
    return !script.isEmpty();
  }

  private List<String> command(String suffix, String... options) {
    List<String> command = new ArrayList<>(launcher);
    command.add(backend.program(family) + suffix);
    command.addAll(List.of(options));
    return command;
  }

  private Programs.Result run(String suffix, String input, String... options)
      throws IOException, InterruptedException {
    Programs.Result result = Programs.run(command(suffix, options), input);
    if (result.status() != 0 && result.errors().contains("holding the xtables lock")) {
      throw new Busy();
    }
    return result;
  }
}
