package dev.portico.agent.iptables;

import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.NftListing;
import dev.portico.agent.node.CommandRunner;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The nft program, for the tables of iptables-nft that iptables cannot read.
 *
 * @param launcher words to put before each command
 */
public record NftCommand(List<String> launcher) {
  public NftListing list(IpFamily family, IptablesTable table)
      throws IOException, InterruptedException {
    NftListing listing = new NftListing(family, table);
    CommandRunner.scan(command("--handle", "list table " + listing.name()), listing).orThrow();
    return listing;
  }

  /** As one transaction. */
  public void apply(String script) throws IOException, InterruptedException {
    if (!script.isEmpty()) {
      CommandRunner.run(command("-f", "-"), script).orThrow();
    }
  }

  private List<String> command(String option, String value) {
    return Stream.concat(launcher.stream(), Stream.of("nft", option, value)).toList();
  }
}
