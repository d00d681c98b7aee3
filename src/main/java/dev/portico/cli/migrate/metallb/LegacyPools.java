package dev.portico.cli.migrate.metallb;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.cli.manifest.UntypedObject;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.List;
import java.util.stream.Stream;

/** Reads the pools of MetalLB before 0.14 as the objects that took their place. */
final class LegacyPools {
  static final String KEY = "config";

  private LegacyPools() {}

  /** Each has the ConfigMap's namespace. The parser's message is not shown: BGP has passwords. */
  static List<UntypedObject> of(ConfigMap map, List<Problem> problems) {
    ObjectField field = ObjectField.of(map, "data[" + KEY + "]");
    JsonNode config;
    try {
      config = new YAMLMapper().readTree(map.getData().get(KEY));
    } catch (JsonProcessingException e) {
      problems.add(
          Reason.NOT_CONVERTIBLE.at(
              field, "it is not YAML, so its pools are left out", "Correct it"));
      return List.of();
    }
    if (!config.path("peers").isEmpty()) {
      problems.add(MetalLbMigration.bgp(field));
    }
    return config
        .path("address-pools")
        .valueStream()
        .flatMap(
            pool ->
                objects(
                    ObjectKey.of(map).sibling(pool.path("name").asText()),
                    pool,
                    "auto-assign",
                    "avoid-buggy-ips"))
        .toList();
  }

  /** MetalLB's own kind AddressPool. */
  static Stream<UntypedObject> of(UntypedObject pool) {
    return objects(pool.key(), pool.tree().path("spec"), "autoAssign", "avoidBuggyIPs");
  }

  private static Stream<UntypedObject> objects(
      ObjectKey key, JsonNode old, String autoAssign, String avoidBuggyIps) {
    ObjectNode pool = Conversion.JSON.createObjectNode();
    ObjectNode spec = pool.putObject("spec");
    Conversion.set(spec, "addresses", old.get("addresses"));
    Conversion.set(spec, "autoAssign", old.get(autoAssign));
    Conversion.set(spec, "avoidBuggyIPs", old.get(avoidBuggyIps));
    ObjectNode advertisement = Conversion.JSON.createObjectNode();
    advertisement.putObject("spec").putArray("ipAddressPools").add(key.name());
    return Stream.of(
        new UntypedObject(MetalLbMigration.POOL, key, pool),
        new UntypedObject(
            old.path("protocol").asText().equals("bgp")
                ? MetalLbMigration.BGP
                : MetalLbMigration.LAYER2,
            key,
            advertisement));
  }
}
