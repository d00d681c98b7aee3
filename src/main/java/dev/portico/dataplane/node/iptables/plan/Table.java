package dev.portico.dataplane.node.iptables.plan;

import java.util.List;
import java.util.Locale;

/** The tables that Portico reads. It has rules in filter and nat. */
public enum Table {
  FILTER,
  NAT,
  MANGLE;

  public static final List<Table> USED = List.of(FILTER, NAT);

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
