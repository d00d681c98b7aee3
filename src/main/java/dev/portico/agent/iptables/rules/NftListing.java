package dev.portico.agent.iptables.rules;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.net.IpFamily;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Parses {@code nft --handle list table}. One native nftables rule stops iptables from listing its
 * table and from deleting the rules below it, although it can still add rules. nft can do both.
 */
public final class NftListing implements Consumer<String> {
  private static final Pattern CHAIN = Pattern.compile("\tchain (\\S+) \\{.*");
  private static final Pattern RULE =
      Pattern.compile("\t\t(?:.*?\\b(?:jump|goto) (\\S+)(?: comment \".*\")?|.*) # handle (\\d+)");

  /**
   * A rule.
   *
   * @param target the chain that it jumps to, or empty
   */
  private record Rule(String chain, String target, String handle) {}

  private final IptablesTable table;
  private final String name;
  private final Set<String> chains = new TreeSet<>();
  private final List<Rule> rules = new ArrayList<>();
  private String chain = "";

  public NftListing(IpFamily family, IptablesTable table) {
    this.table = table;
    name = (family == IpFamily.IPV4 ? "ip " : "ip6 ") + table;
  }

  /** The table as nft calls it, such as {@code ip6 mangle}. */
  public String name() {
    return name;
  }

  @Override
  public void accept(String line) {
    Matcher head = CHAIN.matcher(line);
    Matcher rule = RULE.matcher(line);
    if (head.matches()) {
      chain = head.group(1);
      chains.add(chain);
    } else if (rule.matches()) {
      rules.add(new Rule(chain, requireNonNullElse(rule.group(1), ""), rule.group(2)));
    }
  }

  /** Of each rule it has only the handle and the jump, which is enough to see a change. */
  public IptablesSave asSaved() {
    Map<String, List<String>> all = new TreeMap<>();
    chains.forEach(each -> all.put(each, new ArrayList<>()));
    for (Rule rule : rules) {
      requireNonNull(all.get(rule.chain()))
          .add(rule.handle() + (rule.target().isEmpty() ? "" : " -j " + rule.target()));
    }
    return new IptablesSave(Map.of(table, all));
  }

  /** The input for {@code nft -f} that deletes the jumps from the kernel's own chains to these. */
  public String unhooking(Predicate<String> these) {
    return rules.stream()
        .filter(rule -> IptablesSave.BUILT_IN.contains(rule.chain()) && these.test(rule.target()))
        .map(rule -> "delete rule %s %s handle %s\n".formatted(name, rule.chain(), rule.handle()))
        .collect(Collectors.joining());
  }

  /** The same, and the chains too. One that someone else's chain jumps to is only emptied. */
  public String removal(Predicate<String> these) {
    Set<String> pinned = asSaved().pinned(table, these);
    StringBuilder script = new StringBuilder(unhooking(these));
    chains.stream().filter(these).forEach(each -> script.append(command("flush", each)));
    chains.stream()
        .filter(these.and(each -> !pinned.contains(each)))
        .forEach(each -> script.append(command("delete", each)));
    return script.toString();
  }

  private String command(String verb, String target) {
    return verb + " chain " + name + " " + target + "\n";
  }
}
