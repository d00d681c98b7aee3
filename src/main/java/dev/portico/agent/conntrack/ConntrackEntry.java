package dev.portico.agent.conntrack;

import dev.portico.agent.iptables.rules.ConnectionMarks;
import dev.portico.agent.services.UdpFlows;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One client's UDP flow in the kernel's table.
 *
 * @param replyTo where answers go; the client itself unless it is masqueraded
 */
record ConntrackEntry(IpPort client, IpPort replyTo, UdpFlows.Flow flow, int zone) {
  /** The original direction, and then the reply. */
  private static final Pattern DIRECTION =
      Pattern.compile("src=(\\S+) dst=(\\S+) sport=(\\d+) dport=(\\d+) ");

  private static final Pattern MARK = Pattern.compile(" mark=(\\d+)");
  private static final Pattern ZONE = Pattern.compile(" zone(?:-orig)?=(\\d+)");

  /** Takes a line of "conntrack -L". */
  static Optional<ConntrackEntry> parse(String line) {
    List<IpPort> ends =
        DIRECTION
            .matcher(line)
            .results()
            .flatMap(direction -> Stream.of(end(direction, 1), end(direction, 2)))
            .flatMap(Optional::stream)
            .toList();
    if (ends.size() != 4) {
      return Optional.empty();
    }
    boolean ours = (number(MARK, line) & ConnectionMarks.TRANSLATED) != 0;
    return Optional.of(
        new ConntrackEntry(
            ends.get(0),
            ends.get(3),
            new UdpFlows.Flow(ends.get(1), ends.get(2), ours),
            (int) number(ZONE, line)));
  }

  private static Optional<IpPort> end(MatchResult direction, int group) {
    return IpAddress.parse(direction.group(group))
        .map(ip -> new IpPort(ip, Integer.parseInt(direction.group(group + 2))));
  }

  private static long number(Pattern field, String line) {
    Matcher found = field.matcher(line);
    return found.find() ? Long.parseLong(found.group(1)) : 0;
  }
}
