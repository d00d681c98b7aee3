package dev.portico.agent.conntrack;

import dev.portico.agent.iptables.rules.ConnectionMarks;
import dev.portico.agent.node.CommandRunner;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs the conntrack program for one family. */
public record Conntrack(IpFamily family) {

  private static final Pattern OPEN_CONNECTION =
      Pattern.compile(" (?:SYN_SENT|SYN_RECV|ESTABLISHED|FIN_WAIT|CLOSE_WAIT) src=\\S+ dst=(\\S+)");

  private static final Pattern DELETED = Pattern.compile("(\\d+) flow entries have been deleted");

  /** Passes each UDP flow to the consumer, on another thread. */
  void scanUdp(Consumer<ConntrackEntry> consumer) throws IOException, InterruptedException {
    CommandRunner.scan(command("-L", "udp"), line -> ConntrackEntry.parse(line).ifPresent(consumer))
        .orThrow();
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
