package dev.portico.proxy.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The tightest limits of this process's cgroup and its ancestors, under cgroup v1 or v2. Whether a
 * native executable's own runtime finds them depends on how it was built.
 */
record CgroupLimits(Path mounts, List<String> memberships) {
  static CgroupLimits ofThisProcess() throws IOException {
    return new CgroupLimits(
        Path.of("/sys/fs/cgroup"), Files.readAllLines(Path.of("/proc/self/cgroup")));
  }

  /** At most the machine's. */
  long memoryBytes(long ofMachine) throws IOException {
    long least = ofMachine;
    for (Path group : groups("memory")) {
      for (long limit :
          numbers(group.resolve("memory.max"), group.resolve("memory.limit_in_bytes"))) {
        least = Math.min(least, limit);
      }
    }
    return least;
  }

  /** Rounded up, and at most the machine's. */
  int cores(int ofMachine) throws IOException {
    long least = ofMachine;
    for (Path group : groups("cpu")) {
      List<Long> quotaAndPeriod =
          numbers(
              group.resolve("cpu.max"),
              group.resolve("cpu.cfs_quota_us"),
              group.resolve("cpu.cfs_period_us"));
      if (quotaAndPeriod.size() == 2) {
        least = Math.min(least, -Math.floorDiv(-quotaAndPeriod.get(0), quotaAndPeriod.get(1)));
      }
    }
    return (int) least;
  }

  /** A line is "number:controllers:path", and cgroup v2's names no controller. */
  private List<Path> groups(String controller) {
    List<Path> groups = new ArrayList<>();
    for (String line : memberships) {
      String[] fields = line.split(":", 3);
      if (fields[1].isEmpty() || List.of(fields[1].split(",", -1)).contains(controller)) {
        Path root = mounts.resolve(fields[1].isEmpty() ? "" : controller);
        for (Path path = Path.of(fields[2]); path != null; path = path.getParent()) {
          groups.add(root.resolve(path.toString().substring(1)));
        }
      }
    }
    return groups;
  }

  /** Of the files that exist. No limit is written as "max", -1 or a number of 19 digits. */
  private static List<Long> numbers(Path... files) throws IOException {
    List<Long> numbers = new ArrayList<>();
    for (Path file : files) {
      if (Files.isReadable(file)) {
        Stream.of(Files.readString(file).strip().split(" ", -1))
            .filter(word -> word.matches("\\d{1,18}"))
            .forEach(word -> numbers.add(Long.parseLong(word)));
      }
    }
    return numbers;
  }
}
