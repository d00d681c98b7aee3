package dev.portico.proxy.config;

/** What HAProxy makes of a key pair or a CA bundle. */
public sealed interface PemCheck {
  record Accepted() implements PemCheck {}

  record Refused(String reason) implements PemCheck {}

  /** HAProxy could not be asked, so it is tried again later. */
  record Unknown() implements PemCheck {}
}
