package dev.portico.testing.net;

import dev.portico.testing.Processes;
import java.util.ArrayList;
import java.util.List;

/** Runs commands as root. Anyone else needs a sudo that asks for no password. */
public final class Root {
  private static final boolean ALREADY =
      Processes.run("", List.of("id", "-u")).output().equals("0\n");

  private Root() {}

  public static List<String> command(List<String> command) {
    List<String> all = new ArrayList<>(ALREADY ? List.of() : List.of("sudo", "--non-interactive"));
    all.addAll(List.of("env", "PATH=" + System.getenv("PATH")));
    all.addAll(command);
    return all;
  }
}
