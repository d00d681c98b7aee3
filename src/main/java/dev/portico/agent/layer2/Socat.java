package dev.portico.agent.layer2;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** A raw socket, which the JDK cannot open. socat holds it, and exits when its pipe closes. */
final class Socat implements AutoCloseable {
  private final Process process;
  private volatile boolean open;
  private volatile String errorMessage = "socat ended";

  /** Each read of this length from the pipe becomes one packet. */
  Socat(String address, int length) throws IOException {
    process =
        new ProcessBuilder("socat", "-d", "-d", "-b", Integer.toString(length), "STDIO", address)
            .start();
    DaemonThreads.named("socat-log").newThread(this::followLog).start();
  }

  boolean isOpen() {
    return open && process.isAlive();
  }

  Optional<String> failure() {
    return process.isAlive() ? Optional.empty() : Optional.of(errorMessage);
  }

  InputStream received() {
    return process.getInputStream();
  }

  void send(byte[] packet) {
    try {
      process.getOutputStream().write(packet);
      process.getOutputStream().flush();
    } catch (IOException e) {
      close();
    }
  }

  @Override
  public void close() {
    open = false;
    process.destroyForcibly();
  }

  private void followLog() {
    try (BufferedReader log = process.errorReader(UTF_8)) {
      for (String line = log.readLine(); line != null; line = log.readLine()) {
        if (line.contains("starting data transfer loop")) {
          open = true;
        } else if (line.contains("] E ")) {
          errorMessage = line.substring(line.indexOf("] E ") + "] E ".length());
        }
      }
    } catch (IOException e) {
      close();
    }
  }
}
