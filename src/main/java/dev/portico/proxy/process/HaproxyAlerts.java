package dev.portico.proxy.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import org.jboss.logging.Logger;

/**
 * Reads a process's error output, which is mostly notes on servers, and keeps what explains an
 * exit.
 */
final class HaproxyAlerts {
  private static final Logger LOG = Logger.getLogger(HaproxyAlerts.class);
  private static final int MAX_LENGTH = 1000;

  private final Process process;
  private final Thread reader;
  private volatile String text = "";

  HaproxyAlerts(Process process) {
    this.process = process;
    reader = DaemonThreads.named("haproxy-" + process.pid()).newThread(this::read);
    reader.start();
  }

  /** Call only after the process has ended. */
  String atExit() {
    try {
      reader.join(1000);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return "exit status " + process.exitValue() + text;
  }

  private void read() {
    StringBuilder kept = new StringBuilder();
    try (BufferedReader lines = process.errorReader(UTF_8)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        LOG.debug(line);
        if (!line.isBlank() && !line.startsWith("[WARNING]") && !line.startsWith("[NOTICE]")) {
          // Without the process id, the same fault reads the same each time.
          kept.append("; ").append(line.replaceFirst("^\\[ALERT] +\\(\\d+\\) : ", "").strip());
          kept.setLength(Math.min(kept.length(), MAX_LENGTH));
          text = kept.toString();
        }
      }
    } catch (IOException e) {
      LOG.debug("HAProxy's error output ended abruptly", e);
    }
  }
}
