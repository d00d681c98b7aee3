package dev.portico.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/** A token, or a key pair in PEM. What it does not have is empty. */
record Credential(String token, String certificate, String key, Optional<Instant> expiry) {
  static Credential inFile(Path tokenFile) {
    try {
      return new Credential(Files.readString(tokenFile).strip(), "", "", Optional.empty());
    } catch (IOException e) {
      throw new CannotRun("The kubeconfig's tokenFile " + tokenFile + " cannot be read.", e);
    }
  }

  @Override
  public String toString() {
    return "a credential";
  }
}
