package dev.portico.cli.diagnosis;

import dev.portico.api.StatusCondition;
import dev.portico.cli.report.ChainLink;
import java.util.List;
import java.util.Optional;

/** Finds a status condition that is not True, and turns it into a broken link. */
public final class FailingConditions {
  private FailingConditions() {}

  public static Optional<StatusCondition> find(List<StatusCondition> conditions, String type) {
    return StatusCondition.find(conditions, type).filter(condition -> !condition.holds());
  }

  public static ChainLink toLink(String link, StatusCondition condition) {
    return ChainLink.broken(link, condition.reason(), condition.message());
  }
}
