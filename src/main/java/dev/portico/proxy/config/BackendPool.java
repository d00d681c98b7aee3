package dev.portico.proxy.config;

import java.util.List;

/** The kinds of spare backend. They differ in what HAProxy takes only from its configuration. */
public enum BackendPool {
  ROUND_ROBIN("b"),
  HASH("hash-"),
  COOKIE("cookie-"),
  STREAM("stream-"),
  FAST_CGI("fastcgi-");

  /** backends.lua gives a target's own cookie this name on its way in. */
  private static final String COOKIE_NAME = "portico-affinity";

  final String prefix;

  BackendPool(String prefix) {
    this.prefix = prefix;
  }

  /** The section that its backends take their defaults from. */
  String defaults() {
    return this == STREAM ? "streams" : "servers";
  }

  /**
   * For a backend's section.
   *
   * @param client the variable that holds the client's address
   */
  List<String> lines(String client) {
    return switch (this) {
      case ROUND_ROBIN, STREAM -> List.of();
      // HAProxy wants a server of that kind in the file. An application takes Proxy for its own
      // proxy.
      case FAST_CGI ->
          List.of(
              "use-fcgi-app application",
              "http-request del-header proxy",
              "server none unix@/dev/null proto fcgi disabled id " + Integer.MAX_VALUE);
      case HASH ->
          List.of(
              "http-request set-var(txn.hash) var("
                  + client
                  + ") unless { var(txn.hash) -m found }",
              "balance hash var(txn.hash)",
              "hash-type consistent");
      case COOKIE ->
          List.of(
              "cookie " + COOKIE_NAME + " insert indirect nocache httponly dynamic",
              "http-after-response replace-header set-cookie '^"
                  + COOKIE_NAME
                  + "=([^;]*).*' '%[var(txn.cookie)]=\\1%[var(txn.cookie_attributes)]'");
    };
  }
}
