package dev.portico.testing;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A version of Portico: a folder with its sources and manifests, and its jar under target/. */
public record PorticoBuild(Path folder) {
  public static final PorticoBuild WORKING_TREE = new PorticoBuild(Path.of("."));

  /** Building it needs the network, so the Makefile does that before it starts a test. */
  public static PorticoBuild firstRelease() {
    String output = Processes.run("", List.of("hack/first-release")).orThrow().strip();
    return new PorticoBuild(Path.of(output.substring(output.lastIndexOf('\n') + 1)));
  }

  public String file(String name) {
    return folder.resolve(name).toString();
  }

  List<String> jarCommand(String... arguments) {
    return Stream.concat(
            Stream.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-jar",
                file("target/quarkus-app/quarkus-run.jar")),
            Arrays.stream(arguments))
        .toList();
  }
}
