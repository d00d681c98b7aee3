package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What a request without TLS gets. */
public enum PlainHttp {
  @JsonProperty("Serve")
  SERVE,
  @JsonProperty("Redirect")
  REDIRECT,
  @JsonProperty("Refuse")
  REFUSE
}
