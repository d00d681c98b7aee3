package dev.portico.agent.conntrack;

import dev.portico.agent.iptables.rules.ConnectionMarks;
import dev.portico.agent.node.CommandRunner;
import dev.portico.agent.services.UdpFlows;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs the conntrack program for one family. */
public record Conntrack(IpFamily family) {
  /** The original direction, and then the reply. */
  private static final Pattern DIRECTION =
      Pattern.compile("src=(\\S+) dst=(\\S+) sport=(\\d+) dport=(\\d+) ");

  private static final Pattern OPEN_CONNECTION =
      Pattern.compile(" (?:SYN_SENT|SYN_RECV|ESTABLISHED|FIN_WAIT|CLOSE_WAIT) src=\\S+ dst=(\\S+)");
  private static final Pattern MARK = Pattern.compile(" mark=(\\d+)");
  private static final Pattern DELETED = Pattern.compile("(\\d+) flow entries have been deleted");

  /**
   * The kernel's table. Flows that differ only in their client are one.
   *
   * @param reversed the senders, among those that were asked about, that have begun a flow
   */
  record Listing(Set<UdpFlows.Flow> flows, Set<IpPort> reversed) {}

  Listing list(Set<IpPort> senders) throws IOException, InterruptedException {
    Listing listing = new Listing(new HashSet<>(), new HashSet<>());
    CommandRunner.scan(command("-L", "udp"), line -> read(line, senders, listing)).orThrow();
    return listing;
  }

  /** Deletes it for every client, and returns their number. */
  int delete(UdpFlows.Flow flow) throws IOException, InterruptedException {
    return delete(
        "udp", filter("orig", "dst", flow.destination()), filter("reply", "src", flow.backend()));
  }

  /** Deletes the untranslated flows that this sender began, and returns their number. */
  int deleteFrom(IpPort sender) throws IOException, InterruptedException {
    return delete("udp", filter("orig", "src", sender), filter("reply", "dst", sender));
  }

  /** Deletes every flow that Portico's rules translated, and returns their number. */
  public int deleteTranslated() throws IOException, InterruptedException {
    return delete(
        "udp",
        List.of("--mark", ConnectionMarks.TRANSLATED + "/" + ConnectionMarks.TRANSLATED),
        List.of());
  }

  /**
   * Deletes the TCP connections that are unanswered and that Portico's rules did not translate. The
   * kernel would keep every later SYN from the same port untranslated too.
   */
  void deleteUnansweredTcp() throws IOException, InterruptedException {
    delete(
        "tcp",
        List.of("--state", "SYN_SENT"),
        List.of("--mark", "0/" + ConnectionMarks.TRANSLATED));
  }

  /** The original destinations of the TCP connections that are still open. */
  public List<IpAddress> openTcpDestinations() throws IOException, InterruptedException {
    Set<String> found = new HashSet<>();
    CommandRunner.scan(
            command("-L", "tcp"),
            line -> OPEN_CONNECTION.matcher(line).results().forEach(to -> found.add(to.group(1))))
        .orThrow();
    return IpAddress.parseAll(found);
  }

  private static void read(String line, Set<IpPort> senders, Listing listing) {
    List<MatchResult> directions = DIRECTION.matcher(line).results().toList();
    if (directions.size() != 2) {
      return;
    }
    MatchResult original = directions.get(0);
    MatchResult reply = directions.get(1);
    Matcher mark = MARK.matcher(line);
    boolean ours = mark.find() && (Long.parseLong(mark.group(1)) & ConnectionMarks.TRANSLATED) != 0;
    destination(original)
        .flatMap(to -> source(reply).map(from -> new UdpFlows.Flow(to, from, ours)))
        .ifPresent(listing.flows()::add);
    if (!senders.isEmpty()) {
      source(original)
          .filter(from -> senders.contains(from) && destination(reply).equals(Optional.of(from)))
          .ifPresent(listing.reversed()::add);
    }
  }

  private static Optional<IpPort> source(MatchResult direction) {
    return end(direction.group(1), direction.group(3));
  }

  private static Optional<IpPort> destination(MatchResult direction) {
    return end(direction.group(2), direction.group(4));
  }

  private static Optional<IpPort> end(String address, String port) {
    return IpAddress.parse(address).map(ip -> new IpPort(ip, Integer.parseInt(port)));
  }

  /** Such as {@code --orig-dst 192.0.2.1 --orig-port-dst 53}. */
  private static List<String> filter(String direction, String side, IpPort end) {
    return List.of(
        "--" + direction + "-" + side,
        end.ip().toString(),
        "--" + direction + "-port-" + side,
        Integer.toString(end.port()));
  }

  private int delete(String protocol, List<String> filter, List<String> more)
      throws IOException, InterruptedException {
    List<String> command =
        Stream.of(command("-D", protocol), filter, more).flatMap(List::stream).toList();
    CommandRunner.Result result = CommandRunner.scan(command, deletedFlow -> {});
    // Finding nothing gives the same status as an error.
    Matcher deleted = DELETED.matcher(result.errors());
    if (!deleted.find()) {
      throw new IOException(result.errorMessage());
    }
    return Integer.parseInt(deleted.group(1));
  }

  private List<String> command(String action, String protocol) {
    return List.of(
        "conntrack", action, "-f", family.name().toLowerCase(Locale.ROOT), "-p", protocol);
  }
}
