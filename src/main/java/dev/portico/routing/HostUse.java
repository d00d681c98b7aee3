package dev.portico.routing;

/** What a host is held for, from least to most. It decides where the host's other requests go. */
public enum HostUse {
  /** Nobody holds it, or only for streams. */
  NONE,

  /** Only for ACME challenges. All else goes on as if nobody held it. */
  CHALLENGES,

  /** For a certificate. Requests go on only to a wildcard or catch-all of the same namespace. */
  CERTIFICATE,

  /** It has rules, served or not. No request goes on. */
  SITE
}
