package dev.portico.bench;

import java.io.IOException;

/** An Ingress controller and its proxy, which can be started and stopped again. */
interface Controller {
  String title();

  int port();

  /** Makes the IngressClass this controller's. */
  void claimClass();

  void start();

  /** Has it serve the {@link FilteredSite} too. */
  void addFilteredSite() throws IOException;

  /** Waits for whatever the controller still has to write. */
  void settle(Sites sites);

  void stop();
}
