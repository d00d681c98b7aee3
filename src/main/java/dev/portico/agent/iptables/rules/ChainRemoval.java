package dev.portico.agent.iptables.rules;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Scripts that remove one program's chains, and the jumps to them. */
public final class ChainRemoval {
  /** Not KUBE-FIREWALL, KUBE-KUBELET-CANARY or KUBE-IPTABLES-HINT, which kubelet keeps. */
  private static final Pattern KUBE_PROXY =
      Pattern.compile(
          "KUBE-(SERVICES|EXTERNAL-SERVICES|NODEPORTS|POSTROUTING|MARK-MASQ|FORWARD"
              + "|PROXY-FIREWALL|PROXY-CANARY|(SVC|SVL|SEP|FW|EXT|XLB)-[A-Z2-7]{16})");

  private static final Set<String> MASQUERADING = Set.of("KUBE-MARK-MASQ", "KUBE-POSTROUTING");

  private ChainRemoval() {}

  public static RestoreScript ofPortico(IptablesSave saved) {
    return of(saved, BaseChains::owns);
  }

  /** Some network plugins masquerade through kube-proxy's chains, which then stay. */
  public static RestoreScript ofKubeProxy(IptablesSave saved) {
    Predicate<String> theirs = KUBE_PROXY.asMatchPredicate();
    boolean borrowed =
        saved.pinned(IptablesTable.NAT, theirs).contains("KUBE-MARK-MASQ")
            || !saved.hooksTo(IptablesTable.NAT, "KUBE-MARK-MASQ"::equals).isEmpty();
    return of(saved, borrowed ? theirs.and(chain -> !MASQUERADING.contains(chain)) : theirs);
  }

  private static RestoreScript of(IptablesSave saved, Predicate<String> removable) {
    RestoreScript script = new RestoreScript();
    for (IptablesTable table : IptablesTable.values()) {
      Set<String> deleted = new TreeSet<>(saved.chains(table).keySet());
      deleted.removeIf(removable.negate());
      Map<String, List<String>> emptied = new HashMap<>();
      for (String chain : saved.pinned(table, removable)) {
        if (deleted.remove(chain) && !requireNonNull(saved.chains(table).get(chain)).isEmpty()) {
          emptied.put(chain, List.of());
        }
      }
      List<String> unhook =
          saved.hooksTo(table, removable).stream().map(hook -> "-D " + hook).toList();
      script.section(table, emptied, unhook, deleted);
    }
    return script;
  }
}
