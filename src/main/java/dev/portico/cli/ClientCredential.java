package dev.portico.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/** A bearer token, or a client certificate and key in PEM. Absent parts are empty. */
record ClientCredential(String token, String certificate, String key, Optional<Instant> expiry) {
  static ClientCredential inFile(Path tokenFile) {
    try {
      return new ClientCredential(Files.readString(tokenFile).strip(), "", "", Optional.empty());
    } catch (IOException e) {
      throw new CommandFailure("The kubeconfig's tokenFile " + tokenFile + " cannot be read.", e);
    }
  }

  @Override
  public String toString() {
    return "a credential";
  }
}
