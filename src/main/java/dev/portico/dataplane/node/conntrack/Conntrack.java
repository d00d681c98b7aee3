package dev.portico.dataplane.node.conntrack;

import dev.portico.dataplane.node.Programs;
import dev.portico.dataplane.node.iptables.plan.Marks;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.UdpFlows;
import dev.portico.routing.Family;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The conntrack program, for one family's UDP flows. */
public record Conntrack(Family family) {
  /** The original direction, and then the reply. */
  private static final Pattern DIRECTION =
      Pattern.compile("src=(\\S+) dst=(\\S+) sport=(\\d+) dport=(\\d+) ");

  private static final Pattern MARK = Pattern.compile(" mark=(\\d+)");
  private static final Pattern DELETED = Pattern.compile("(\\d+) flow entries have been deleted");

  /**
   * The kernel's table. Flows that differ only in their client are one.
   *
   * @param backwards the senders, among those that were asked about, that have begun a flow
   */
  record Listing(Set<UdpFlows.Flow> flows, Set<IpPort> backwards) {}

  Listing list(Set<IpPort> senders) throws IOException, InterruptedException {
    Listing listing = new Listing(new HashSet<>(), new HashSet<>());
    Programs.scan(command("-L", List.of()), line -> read(line, senders, listing)).orThrow();
    return listing;
  }

  /** Deletes it for every client, and returns their number. */
  int delete(UdpFlows.Flow flow) throws IOException, InterruptedException {
    return delete(
        filter("orig", "dst", flow.destination()), filter("reply", "src", flow.backend()));
  }

  /** Deletes the untranslated flows that this sender began, and returns their number. */
  int deleteFrom(IpPort sender) throws IOException, InterruptedException {
    return delete(filter("orig", "src", sender), filter("reply", "dst", sender));
  }

  /** Deletes every flow that Portico's rules translated, and returns their number. */
  public int deleteTranslated() throws IOException, InterruptedException {
    return delete(List.of("--mark", Marks.TRANSLATED + "/" + Marks.TRANSLATED), List.of());
  }

  private static void read(String line, Set<IpPort> senders, Listing listing) {
    List<MatchResult> directions = DIRECTION.matcher(line).results().toList();
    if (directions.size() != 2) {
      return;
    }
    MatchResult original = directions.get(0);
    MatchResult reply = directions.get(1);
    Matcher mark = MARK.matcher(line);
    boolean ours = mark.find() && (Long.parseLong(mark.group(1)) & Marks.TRANSLATED) != 0;
    destination(original)
        .flatMap(to -> source(reply).map(from -> new UdpFlows.Flow(to, from, ours)))
        .ifPresent(listing.flows()::add);
    if (!senders.isEmpty()) {
      source(original)
          .filter(from -> senders.contains(from) && destination(reply).equals(Optional.of(from)))
          .ifPresent(listing.backwards()::add);
    }
  }

  private static Optional<IpPort> source(MatchResult direction) {
    return end(direction.group(1), direction.group(3));
  }

  private static Optional<IpPort> destination(MatchResult direction) {
    return end(direction.group(2), direction.group(4));
  }

  private static Optional<IpPort> end(String address, String port) {
    return Ip.parse(address).map(ip -> new IpPort(ip, Integer.parseInt(port)));
  }

  /** Such as {@code --orig-dst 192.0.2.1 --orig-port-dst 53}. */
  private static List<String> filter(String direction, String side, IpPort end) {
    return List.of(
        "--" + direction + "-" + side,
        end.ip().toString(),
        "--" + direction + "-port-" + side,
        Integer.toString(end.port()));
  }

  private int delete(List<String> filter, List<String> more)
      throws IOException, InterruptedException {
    List<String> both = Stream.concat(filter.stream(), more.stream()).toList();
    Programs.Result result = Programs.scan(command("-D", both), deletedFlow -> {});
    // Finding nothing gives the same status as an error.
    Matcher deleted = DELETED.matcher(result.errors());
    if (!deleted.find()) {
      throw new IOException(result.complaint());
    }
    return Integer.parseInt(deleted.group(1));
  }

  private List<String> command(String action, List<String> filter) {
    List<String> command = new ArrayList<>(List.of("conntrack", action));
    command.addAll(List.of("-f", family.name().toLowerCase(Locale.ROOT), "-p", "udp"));
    command.addAll(filter);
    return command;
  }
}
