package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Backend.Protocol;

/**
 * The kinds of spare backend. HTTP/1 servers are added and deleted live, with or without TLS. An
 * HTTP/2 server that 2.6 adds live opens a connection for every request, since it cannot be given
 * max-reuse; so those backends come with vacant servers, whose address is set instead.
 */
public enum Pool {
  HTTP1("b", Protocol.HTTP, 0),
  H2C("h2c-", Protocol.H2C, 16),
  H2("h2-", Protocol.H2, 16);

  final String prefix;
  final Protocol protocol;
  final int seats;

  Pool(String prefix, Protocol protocol, int seats) {
    this.prefix = prefix;
    this.protocol = protocol;
    this.seats = seats;
  }

  static Pool of(Protocol protocol) {
    return switch (protocol) {
      case HTTP, HTTPS -> HTTP1;
      case H2C -> H2C;
      case H2 -> H2;
    };
  }
}
