package dev.portico.bench;

import dev.portico.testing.HttpCall;
import dev.portico.testing.Rig;

/** Where a contender takes requests. */
record Entrance(String title, int port, boolean tls, boolean ingressNginx) {
  HttpCall call(String host, String path) {
    HttpCall call = HttpCall.to(Rig.ADDRESS, port).host(host).path(path);
    return tls ? call.tls(host) : call;
  }

  /** The backend's answer tells what it received. */
  HttpCall echo(String host, String path) {
    return call(host, path).header("X-Echo", "yes");
  }

  String url(String host) {
    return tls ? "https://" + host + ":" + port : "http://" + Rig.ADDRESS + ":" + port;
  }
}
