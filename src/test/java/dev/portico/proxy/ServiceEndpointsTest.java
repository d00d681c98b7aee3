package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServiceEndpointsTest {
  @Test
  void terminatingEndpointsServeOnlyWhenNoneIsReady() {
    Endpoint ready = pod("a", "192.0.2.1", true, true, false);
    Endpoint starting = pod("b", "192.0.2.2", false, false, false);
    Endpoint leaving = pod("c", "192.0.2.3", false, true, true);
    Endpoint gone = pod("d", "192.0.2.4", false, false, true);

    assertThat(usable(true, slice(ready, starting), slice(leaving, gone)))
        .containsExactly("192.0.2.1:8080");
    assertThat(usable(true, slice(starting), slice(leaving, gone)))
        .containsExactly("192.0.2.3:8080");
    assertThat(usable(true, slice(starting, gone))).isEmpty();
  }

  @Test
  void aTerminatingEndpointServesUnlessItSaysOtherwise() {
    Endpoint leaving = pod("a", "192.0.2.1", false, true, true);
    leaving.getConditions().setServing(null);

    assertThat(usable(true, slice(leaving))).containsExactly("192.0.2.1:8080");
  }

  @Test
  void aDualStackPodCountsOnce() {
    EndpointSlice four = slice(pod("a", "192.0.2.1", true, true, false));
    EndpointSlice six =
        slice(
            pod("a", "2001:db8::1", true, true, false), pod("b", "2001:db8::2", true, true, false));

    assertThat(usable(true, four, six)).containsExactly("192.0.2.1:8080", "[2001:db8::2]:8080");
    assertThat(usable(false, four, six))
        .hasSize(2)
        .noneMatch(endpoint -> endpoint.startsWith("192"));
  }

  @Test
  void aHandWrittenEndpointNeedsNeitherConditionsNorAPod() {
    assertThat(usable(true, slice(bare("192.0.2.1"), bare("192.0.2.2")), slice(bare("192.0.2.1"))))
        .containsExactly("192.0.2.1:8080", "192.0.2.2:8080");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "127.0.0.1",
        "::1",
        "::ffff:127.0.0.1",
        "0.0.0.0",
        "::",
        "169.254.0.9",
        "fe80::1",
        "224.0.0.1",
        "far.test"
      })
  void ignoresWhatIsNotAnotherHostsAddress(String address) {
    assertThat(usable(true, slice(bare(address)))).isEmpty();
  }

  @Test
  void findsTheTcpPortByName() {
    List<EndpointSlice> slices = List.of(slice(bare("192.0.2.1")));

    assertThat(ServiceEndpoints.usable(slices, "", true))
        .containsExactly(FakeSources.endpoint("192.0.2.1", 81));
    assertThat(ServiceEndpoints.usable(slices, "dns", true)).isEmpty();
    assertThat(ServiceEndpoints.usable(slices, "other", true)).isEmpty();
  }

  private static List<String> usable(boolean preferIpv4, EndpointSlice... slices) {
    Stream.of(slices).forEach(ServiceEndpoints::prune);
    return ServiceEndpoints.usable(List.of(slices), "http", preferIpv4).stream()
        .map(Object::toString)
        .sorted()
        .toList();
  }

  private static EndpointSlice slice(Endpoint... endpoints) {
    return new EndpointSliceBuilder()
        .withNewMetadata()
        .endMetadata()
        .addNewPort()
        .withPort(81)
        .endPort()
        .addNewPort()
        .withName("dns")
        .withProtocol("UDP")
        .withPort(53)
        .endPort()
        .addNewPort()
        .withName("http")
        .withPort(8080)
        .endPort()
        .withEndpoints(endpoints)
        .build();
  }

  private static Endpoint bare(String address) {
    return new EndpointBuilder().withAddresses(address).build();
  }

  private static Endpoint pod(
      String name, String address, boolean ready, boolean serving, boolean terminating) {
    return new EndpointBuilder(bare(address))
        .withNewConditions(ready, serving, terminating)
        .withNewTargetRef()
        .withKind("Pod")
        .withName(name)
        .endTargetRef()
        .build();
  }
}
