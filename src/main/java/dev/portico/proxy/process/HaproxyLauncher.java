package dev.portico.proxy.process;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** How to run HAProxy, and where its standard output goes. */
public record HaproxyLauncher(List<String> command, ProcessBuilder.Redirect accessLog) {
  public static HaproxyLauncher standard() {
    // Debian's directory comes last, because it is not on an ordinary user's PATH.
    String directories = System.getenv().getOrDefault("PATH", "") + ":/usr/sbin";
    String executable =
        Pattern.compile(":")
            .splitAsStream(directories)
            .filter(directory -> !directory.isEmpty())
            .map(directory -> Path.of(directory, "haproxy").toAbsolutePath())
            .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
            .map(Path::toString)
            .findFirst()
            .orElse("haproxy");
    return new HaproxyLauncher(List.of(executable), ProcessBuilder.Redirect.INHERIT);
  }
}
