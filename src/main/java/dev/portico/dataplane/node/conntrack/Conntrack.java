package dev.portico.dataplane.node.conntrack;

import dev.portico.dataplane.node.Programs;
import dev.portico.dataplane.node.iptables.plan.Marks;
import dev.portico.dataplane.node.plan.Family;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.UdpFlows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The conntrack program, for one family's UDP flows. */
public record Conntrack(Family family) {
  /** The first four are the original direction, the next four the reply. */
  private static final Pattern FLOW =
      Pattern.compile(
          "src=\\S+ dst=(\\S+) sport=\\d+ dport=(\\d+) .*?src=(\\S+) dst=\\S+ sport=(\\d+) ");

  private static final Pattern MARK = Pattern.compile(" mark=(\\d+)");
  private static final Pattern DELETED = Pattern.compile("(\\d+) flow entries have been deleted");

  /** Flows that differ only in their client are one. */
  Set<UdpFlows.Flow> list() throws IOException, InterruptedException {
    Set<UdpFlows.Flow> flows = new HashSet<>();
    Programs.scan(command("-L", List.of()), line -> parse(line).ifPresent(flows::add)).orThrow();
    return flows;
  }

  /** Deletes it for every client, and returns their number. */
  int delete(UdpFlows.Flow flow) throws IOException, InterruptedException {
    return delete(
        List.of(
            "--orig-dst",
            flow.destination().ip().toString(),
            "--orig-port-dst",
            Integer.toString(flow.destination().port()),
            "--reply-src",
            flow.backend().ip().toString(),
            "--reply-port-src",
            Integer.toString(flow.backend().port())));
  }

  /** Deletes every flow that Portico's rules translated, and returns their number. */
  public int deleteTranslated() throws IOException, InterruptedException {
    return delete(List.of("--mark", Marks.TRANSLATED + "/" + Marks.TRANSLATED));
  }

  private static Optional<UdpFlows.Flow> parse(String line) {
    Matcher flow = FLOW.matcher(line);
    if (!flow.find()) {
      return Optional.empty();
    }
    Matcher mark = MARK.matcher(line);
    boolean ours = mark.find() && (Long.parseLong(mark.group(1)) & Marks.TRANSLATED) != 0;
    return end(flow, 1).flatMap(to -> end(flow, 3).map(from -> new UdpFlows.Flow(to, from, ours)));
  }

  private static Optional<IpPort> end(Matcher flow, int group) {
    return Ip.parse(flow.group(group))
        .map(ip -> new IpPort(ip, Integer.parseInt(flow.group(group + 1))));
  }

  private int delete(List<String> filter) throws IOException, InterruptedException {
    Programs.Result result = Programs.scan(command("-D", filter), deletedFlow -> {});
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
