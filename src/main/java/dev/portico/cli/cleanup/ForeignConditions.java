package dev.portico.cli.cleanup;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The conditions that Portico has set on an object that it does not own. */
public record ForeignConditions(HasMetadata object, List<String> types) {
  static List<ForeignConditions> find(List<Service> services, List<APIService> apis) {
    List<ForeignConditions> found = new ArrayList<>();
    for (Service each : services) {
      if (each.getStatus() != null) {
        found.add(of(each, each.getStatus().getConditions().stream().map(Condition::getType)));
      }
    }
    for (APIService each : apis) {
      if (each.getStatus() != null) {
        found.add(
            of(each, each.getStatus().getConditions().stream().map(APIServiceCondition::getType)));
      }
    }
    return found.stream().filter(each -> !each.types.isEmpty()).toList();
  }

  @Override
  public String toString() {
    return String.join(" and ", types) + " from " + object.getKind() + " " + ObjectKey.of(object);
  }

  private static ForeignConditions of(HasMetadata object, Stream<String> types) {
    return new ForeignConditions(
        object, types.filter(type -> type.startsWith(StoredNames.GROUP + "/")).toList());
  }
}
