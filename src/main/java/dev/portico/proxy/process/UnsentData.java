package dev.portico.proxy.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The kernel sends on after a socket is closed, but only for as long as the pod exists. */
public final class UnsentData {
  /** A line of /proc/net/tcp: the local port, and the length of the send queue. */
  private static final Pattern SOCKET = Pattern.compile(": \\w+:(\\w+) \\S+ \\w+ (\\w+):");

  private UnsentData() {}

  /** Whether a client of these ports has yet to get some. A queue of one holds only the close. */
  public static boolean existsOn(Set<Integer> ports) throws IOException {
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      if (Files.exists(table)
          && SOCKET
              .matcher(Files.readString(table))
              .results()
              .anyMatch(
                  socket ->
                      ports.contains(Integer.parseInt(socket.group(1), 16))
                          && Long.parseLong(socket.group(2), 16) > 1)) {
        return true;
      }
    }
    return false;
  }
}
