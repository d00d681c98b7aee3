package dev.portico.kube.client;

/** The message is a sentence for the user, and quotes nothing of the key. */
public final class UnusableClientKey extends RuntimeException {
  private static final long serialVersionUID = 1L;

  UnusableClientKey(String fault) {
    super("The kubeconfig's user " + fault + ".");
  }
}
