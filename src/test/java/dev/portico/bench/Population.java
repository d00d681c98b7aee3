package dev.portico.bench;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPortBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The benchmark's Services: one TCP port and three endpoints each, at scattered cluster IPs. */
final class Population {
  static final String SERVICE_RANGE = "198.18.0.0/16";
  static final String ENDPOINT_RANGE = "198.19.0.0/16";
  static final int MOST = 65_000;
  static final int PORT = 80;
  static final int ENDPOINT_PORT = 8080;

  private static final int ENDPOINTS = 3;

  private final KubernetesClient client;
  private final Random random = new Random(1);
  private final List<Integer> freeHosts =
      new ArrayList<>(IntStream.range(256, 256 + MOST).boxed().toList());
  private final List<Member> members = new ArrayList<>();

  /** A Service, and the first of its consecutive endpoints. */
  record Member(int number, int host, int firstEndpoint) {
    String clusterIp() {
      return address("198.18", host);
    }

    List<String> endpoints() {
      return IntStream.range(0, ENDPOINTS)
          .mapToObj(offset -> address("198.19", 256 + (firstEndpoint + offset) % MOST))
          .toList();
    }

    private static String address(String network, int host) {
      return network + "." + host / 256 + "." + host % 256;
    }
  }

  /** A write that is ready to be sent, and the Service as it will then be. */
  record Change(Member after, Runnable write) {}

  Population(KubernetesClient client) {
    this.client = client;
    Collections.shuffle(freeHosts, random);
  }

  void growTo(int size) {
    int before = members.size();
    for (int number = before; number < size; number++) {
      members.add(new Member(number, freeHosts.get(number), number * ENDPOINTS));
    }
    Writers.forEach(before, size, number -> create(members.get(number)));
  }

  /** Drawn evenly from all Services, so that no place in a list of rules is favoured. */
  List<Member> sample(int count) {
    return random.ints(count, 0, members.size()).mapToObj(members::get).toList();
  }

  /** Replaces all endpoints of one Service, so that any connection shows which rules it met. */
  Change nextChange() {
    Member before = sample(1).get(0);
    Member after = new Member(before.number(), before.host(), before.firstEndpoint() + ENDPOINTS);
    members.set(after.number(), after);
    EndpointSlice slice = slice(after);
    slice
        .getMetadata()
        .setResourceVersion(client.resource(slice).get().getMetadata().getResourceVersion());
    return new Change(after, () -> client.resource(slice).update());
  }

  private void create(Member member) {
    client.resource(slice(member)).create();
    client
        .resource(
            new ServiceBuilder()
                .withMetadata(metadata(member).build())
                .withNewSpec()
                .withClusterIP(member.clusterIp())
                .addToPorts(new ServicePortBuilder().withName("http").withPort(PORT).build())
                .endSpec()
                .build())
        .create();
  }

  private static EndpointSlice slice(Member member) {
    return new EndpointSliceBuilder()
        .withMetadata(
            metadata(member)
                .addToLabels("kubernetes.io/service-name", "service-" + member.number())
                .build())
        .withAddressType("IPv4")
        .withPorts(new EndpointPortBuilder().withName("http").withPort(ENDPOINT_PORT).build())
        .withEndpoints(
            member.endpoints().stream()
                .map(
                    address ->
                        new EndpointBuilder().withAddresses(address).withNodeName("other").build())
                .toList())
        .build();
  }

  private static ObjectMetaBuilder metadata(Member member) {
    return new ObjectMetaBuilder().withNamespace("default").withName("service-" + member.number());
  }
}
