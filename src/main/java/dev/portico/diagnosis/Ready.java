package dev.portico.diagnosis;

import dev.portico.api.StatusCondition;
import dev.portico.report.Link;
import java.util.List;
import java.util.Optional;

/** Reads standard conditions. */
public final class Ready {
  private Ready() {}

  public static Optional<StatusCondition> failing(List<StatusCondition> conditions, String type) {
    return StatusCondition.find(conditions, type).filter(condition -> !condition.holds());
  }

  public static Link broken(String link, StatusCondition condition) {
    return Link.broken(link, condition.reason(), condition.message());
  }
}
