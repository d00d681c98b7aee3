package dev.portico.dataplane.haproxy.process;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** How to run HAProxy, and where its standard output goes. */
public record Launcher(List<String> command, ProcessBuilder.Redirect accessLog) {
  public static Launcher standard() {
    // Debian's directory is not on an ordinary user's PATH.
    Path debian = Path.of("/usr/sbin/haproxy");
    return new Launcher(
        List.of(Files.isExecutable(debian) ? debian.toString() : "haproxy"),
        ProcessBuilder.Redirect.INHERIT);
  }
}
