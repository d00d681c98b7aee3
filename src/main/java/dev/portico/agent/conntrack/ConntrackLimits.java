package dev.portico.agent.conntrack;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.jboss.logging.Logger;

/**
 * Sets conntrack's table size and timeouts to kube-proxy's defaults. A larger table stays, and so
 * does a timeout that someone has chosen.
 *
 * @param directory /proc/sys/net/netfilter, or a writable mount of it
 * @param cores the node's, whatever this process may use
 */
public record ConntrackLimits(Path directory, long cores) {
  private static final Logger LOG = Logger.getLogger(ConntrackLimits.class);
  private static final long ENTRIES_PER_CORE = 32_768;
  private static final long MIN_ENTRIES = 131_072;
  private static final long ENTRIES_PER_BUCKET = 4;

  private record Setting(String name, long wanted, LongPredicate needsChange) {}

  public static ConntrackLimits ofThisNode(Path directory) throws IOException {
    return new ConntrackLimits(
        directory,
        Files.readAllLines(Path.of("/proc/stat")).stream()
            .filter(line -> line.matches("cpu\\d+ .*"))
            .count());
  }

  /** Returns a clause for each setting that the node does not allow. */
  public List<String> apply() {
    long entries = Math.max(MIN_ENTRIES, ENTRIES_PER_CORE * cores);
    long buckets = entries / ENTRIES_PER_BUCKET;
    List<String> refused = new ArrayList<>();
    // Both sizes belong to the whole machine, so the kernel lets only its first network namespace
    // write them. The module's hashsize parameter has no such protection, and is never used.
    for (Setting setting :
        List.of(
            new Setting("nf_conntrack_max", entries, now -> now != 0 && now < entries),
            new Setting("nf_conntrack_buckets", buckets, now -> now < buckets),
            new Setting("nf_conntrack_tcp_timeout_established", 86_400, now -> now == 432_000),
            new Setting("nf_conntrack_tcp_timeout_close_wait", 3600, now -> now == 60))) {
      try {
        apply(setting);
      } catch (IOException | NumberFormatException e) {
        LOG.debugf("Cannot set %s: %s", setting.name(), e);
        refused.add("net.netfilter.%s should be %d".formatted(setting.name(), setting.wanted()));
      }
    }
    return refused;
  }

  private void apply(Setting setting) throws IOException {
    Path file = directory.resolve(setting.name());
    // A sysctl must be read in one call, which readString does not do for a file of size 0.
    long present = Long.parseLong(String.join("", Files.readAllLines(file)).strip());
    if (setting.needsChange().test(present)) {
      Files.writeString(
          file,
          setting.wanted() + "\n",
          StandardOpenOption.WRITE,
          StandardOpenOption.TRUNCATE_EXISTING);
      LOG.infof("Changed %s from %d to %d.", setting.name(), present, setting.wanted());
    }
  }
}
