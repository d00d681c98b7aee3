package dev.portico.packets;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.testing.Cluster;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.DynamicTest;

/** A file of cases, each a Service that never changes and the checks that hold for it. */
final class CaseTable {
  private static final ObjectMapper YAML =
      YAMLMapper.builder()
          .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
          .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
          .build();

  private final Map<String, Case> cases;
  private final Map<String, TestService> services = new HashMap<>();

  record Case(
      TestService.Shape service,
      Map<ClientLocation, Endpoint> endpoints,
      List<PacketCheck> checks) {}

  CaseTable(Cluster cluster, String file, UnaryOperator<TestService.Shape> change) {
    try (InputStream yaml = CaseTable.class.getResourceAsStream("/packets/" + file + ".yaml")) {
      cases = YAML.readValue(yaml, new TypeReference<Map<String, Case>>() {});
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    cases.forEach(
        (name, each) ->
            services.put(name, new TestService(cluster, name, change.apply(each.service()))));
    ParallelChecks.run(
        cases.keySet().stream()
            .<Runnable>map(name -> () -> services.get(name).create(cases.get(name).endpoints()))
            .toList());
  }

  /** Sends the packets of all cases at once. */
  List<DynamicTest> tests(Testbed bed, ProxyUnderTest proxy) {
    return cases.keySet().stream()
        .map(
            name ->
                DynamicTest.dynamicTest(
                    name, ParallelChecks.start(assertions(name, bed, proxy))::run))
        .toList();
  }

  void assertAll(Testbed bed, ProxyUnderTest proxy) {
    ParallelChecks.run(
        cases.keySet().stream().flatMap(name -> assertions(name, bed, proxy).stream()).toList());
  }

  private List<Runnable> assertions(String name, Testbed bed, ProxyUnderTest proxy) {
    return cases.get(name).checks().stream()
        .flatMap(
            check ->
                proxy
                    .choose(check, check.forKubeProxy())
                    .assertions(bed, services.get(name))
                    .stream())
        .toList();
  }
}
