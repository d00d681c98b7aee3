package dev.portico.cli.migrate.metallb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import dev.portico.api.EmptyDefaults;
import dev.portico.cli.manifest.UntypedObject;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.LabelSelector;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The specs of MetalLB's objects. An unknown field is an error, since it may narrow a pool. */
final class MetalLbSpecs {
  private MetalLbSpecs() {}

  record Pool(
      List<String> addresses,
      @Nullable Boolean autoAssign,
      boolean avoidBuggyIPs,
      Allocation serviceAllocation) {
    Pool {
      addresses = EmptyDefaults.orEmpty(addresses);
      serviceAllocation =
          requireNonNullElse(serviceAllocation, new Allocation(0, List.of(), List.of(), List.of()));
    }
  }

  record Allocation(
      int priority,
      List<String> namespaces,
      List<LabelSelector> namespaceSelectors,
      List<LabelSelector> serviceSelectors) {
    Allocation {
      namespaces = EmptyDefaults.orEmpty(namespaces);
      namespaceSelectors = EmptyDefaults.orEmpty(namespaceSelectors);
      serviceSelectors = EmptyDefaults.orEmpty(serviceSelectors);
    }
  }

  /** An L2Advertisement, or what a BGPAdvertisement has in common with one. */
  @JsonIgnoreProperties({
    "aggregationLength",
    "aggregationLengthV6",
    "localPref",
    "communities",
    "peers"
  })
  record Advertisement(
      List<String> ipAddressPools,
      List<LabelSelector> ipAddressPoolSelectors,
      List<LabelSelector> nodeSelectors,
      List<LabelSelector> serviceSelectors,
      List<String> interfaces) {
    Advertisement {
      ipAddressPools = EmptyDefaults.orEmpty(ipAddressPools);
      ipAddressPoolSelectors = EmptyDefaults.orEmpty(ipAddressPoolSelectors);
      nodeSelectors = EmptyDefaults.orEmpty(nodeSelectors);
      serviceSelectors = EmptyDefaults.orEmpty(serviceSelectors);
      interfaces = EmptyDefaults.orEmpty(interfaces);
    }

    boolean covers(UntypedObject pool) {
      return (ipAddressPools.isEmpty() && ipAddressPoolSelectors.isEmpty())
          || ipAddressPools.contains(pool.key().name())
          || ipAddressPoolSelectors.stream().anyMatch(selector -> selector.matches(pool.labels()));
    }
  }

  static <T> Optional<T> read(UntypedObject object, Class<T> type, List<Problem> problems) {
    JsonNode spec = object.tree().path("spec");
    try {
      return Optional.of(
          Conversion.JSON.treeToValue(
              spec.isMissingNode() || spec.isNull() ? Conversion.JSON.createObjectNode() : spec,
              type));
    } catch (JsonProcessingException e) {
      String path =
          e instanceof JsonMappingException mapping
              ? mapping.getPath().stream()
                  .map(
                      step ->
                          step.getFieldName() == null
                              ? "[" + step.getIndex() + "]"
                              : "." + step.getFieldName())
                  .collect(Collectors.joining())
              : "";
      problems.add(
          Reason.NOT_CONVERTIBLE.at(
              object.field("spec" + path),
              (e instanceof UnrecognizedPropertyException
                      ? "Portico knows no such field"
                      : "it does not have the form that MetalLB gives it")
                  + ", so the object is left out",
              "Check its spelling, type and indentation"));
      return Optional.empty();
    }
  }
}
