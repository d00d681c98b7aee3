package dev.portico.cleanup;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.Stream;

/** Portico's conditions on an object that is someone else's. */
public record ForeignConditions(HasMetadata object, List<String> types) {
  static List<ForeignConditions> find(List<Service> services, List<APIService> apis) {
    return Stream.concat(
            services.stream()
                .filter(each -> each.getStatus() != null)
                .map(
                    each ->
                        of(
                            each,
                            each.getStatus().getConditions().stream().map(Condition::getType))),
            apis.stream()
                .filter(each -> each.getStatus() != null)
                .map(
                    each ->
                        of(
                            each,
                            each.getStatus().getConditions().stream()
                                .map(APIServiceCondition::getType))))
        .filter(each -> !each.types.isEmpty())
        .toList();
  }

  @Override
  public String toString() {
    return String.join(" and ", types) + " from " + object.getKind() + " " + ObjectKey.of(object);
  }

  private static ForeignConditions of(HasMetadata object, Stream<String> types) {
    return new ForeignConditions(
        object, types.filter(type -> type.startsWith(Names.GROUP + "/")).toList());
  }
}
