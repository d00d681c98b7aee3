package dev.portico.agent.iptables.rules;

import java.util.List;
import java.util.Locale;

/** The tables that Portico reads. It has rules in filter and nat. */
public enum IptablesTable {
  FILTER,
  NAT,
  MANGLE;

  public static final List<IptablesTable> USED = List.of(FILTER, NAT);

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
