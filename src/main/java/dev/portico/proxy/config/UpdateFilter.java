package dev.portico.proxy.config;

import dev.portico.routing.Host;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Picks the commands that one process can take. A host whose new routes need a backend that the
 * process lacks keeps its old routes there, until a reload. All else goes on changing.
 */
public final class UpdateFilter {
  private final BackendLayout layout;
  private final Set<Host> frozen = new HashSet<>();

  /** The wildcards and the catch-all that get what a frozen host does not take. */
  private final Set<Host> behindFrozen = new HashSet<>();

  private boolean endpointsOnly;

  public UpdateFilter(BackendLayout layout) {
    this.layout = layout;
  }

  /** For a process whose files say nothing of what is wanted now. */
  public static UpdateFilter passingNothing() {
    UpdateFilter filter = new UpdateFilter(BackendLayout.EMPTY);
    filter.passOnlyEndpoints();
    return filter;
  }

  /** Whether the process has been given every route so far. */
  public boolean hasPassedAll() {
    return frozen.isEmpty() && !endpointsOnly;
  }

  /** For a process that has refused a command, so that its maps and certificates are in doubt. */
  public void passOnlyEndpoints() {
    endpointsOnly = true;
  }

  public DesiredConfig.Steps filter(DesiredConfig.Steps steps) {
    steps
        .backends()
        .forEach(
            (host, slots) -> {
              if (!slots.stream().allMatch(layout::has)) {
                freeze(host, steps);
              }
            });
    if (!frozen.isEmpty()) {
      freezeOverlapping(steps);
    }
    return new DesiredConfig.Steps(
        filter(steps.prerequisites()),
        endpointsOnly ? CrtList.Update.NONE : steps.certificates(),
        filter(steps.routes()),
        steps.backends(),
        steps.incomplete());
  }

  public List<RuntimeCommand> filter(List<RuntimeCommand> commands) {
    return commands.stream()
        .filter(
            command -> command.backend().map(slot -> fits(command, slot)).orElse(!endpointsOnly))
        .filter(command -> command.host().filter(frozen::contains).isEmpty())
        .toList();
  }

  /** The backend may still have the check of an earlier target. */
  private boolean fits(RuntimeCommand command, BackendSlot slot) {
    return layout.has(slot)
        && (!command.is(BackendServer.ENABLE_CHECK) || layout.checked().contains(slot));
  }

  /**
   * A request that goes on to a broader host must not meet one's old routes and the other's new.
   */
  private void freezeOverlapping(DesiredConfig.Steps steps) {
    int before;
    do {
      before = frozen.size();
      for (RuntimeCommand command : steps.routes()) {
        Host host = command.host().orElseThrow();
        boolean passesMoreOn = command.is("del map") && steps.incomplete().contains(host);
        if (behindFrozen.contains(host)
            || (passesMoreOn && host.broader().stream().anyMatch(frozen::contains))) {
          freeze(host, steps);
        }
      }
    } while (frozen.size() > before);
  }

  private void freeze(Host host, DesiredConfig.Steps steps) {
    if (frozen.add(host) && steps.incomplete().contains(host)) {
      behindFrozen.addAll(host.broader());
    }
  }
}
