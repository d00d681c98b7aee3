package dev.portico.bench;

/** An Ingress controller and its proxy, which can be started and stopped again. */
interface Controller {
  String title();

  int port();

  /** Makes the IngressClass this controller's. */
  void claimClass();

  void start();

  /** Waits for whatever the controller still has to write. */
  void settle(Sites sites);

  void stop();
}
