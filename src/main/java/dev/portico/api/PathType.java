package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonProperty;

/** How a path is matched. Among paths of equal length, this is the order of precedence. */
public enum PathType {
  @JsonProperty("Exact")
  EXACT,
  @JsonProperty("Pattern")
  PATTERN,
  @JsonProperty("Below")
  BELOW,
  @JsonProperty("Prefix")
  PREFIX,
  @JsonProperty("StringPrefix")
  STRING_PREFIX,
  @JsonProperty("Fallback")
  FALLBACK
}
