package dev.portico.dataplane.haproxy.plan;

/** What HAProxy makes of a key pair. */
public sealed interface Verdict {
  record Accepted() implements Verdict {}

  record Refused(String reason) implements Verdict {}

  /** HAProxy could not be asked, so the pair is tried again later. */
  record Unknown() implements Verdict {}
}
