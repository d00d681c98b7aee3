package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.operator.apiservice.ApiBackend;
import dev.portico.testing.TestCertificates;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The operator's pod probes an aggregated API that runs on the client host. */
class ApiServiceE2E {
  private static final String OBJECTS =
      """
      apiVersion: v1
      kind: Service
      metadata: {namespace: probed, name: api}
      spec: {ipFamilies: [%1$s], ports: [{port: 443}]}
      ---
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {namespace: probed, name: api, labels: {kubernetes.io/service-name: api}}
      addressType: %1$s
      ports: [{name: '', port: %3$d}]
      endpoints: [{addresses: ['%2$s'], conditions: {ready: true}}]
      ---
      apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1.probed.example.com}
      spec:
        group: probed.example.com
        version: v1
        groupPriorityMinimum: 100
        versionPriority: 100
        insecureSkipTLSVerify: true
        service: {namespace: probed, name: api}
      ---
      apiVersion: portico.dev/v1alpha1
      kind: APIServiceMonitor
      metadata: {name: probed}
      spec: {names: [v1.probed.example.com], intervalSeconds: 5}
      """;

  @ParameterizedTest
  @MethodSource("dev.portico.e2e.SandboxFamily#all")
  void anApiIsReachableUntilItsServerGoes(SandboxFamily family) {
    CLUSTER.namespace("probed");
    ApiBackend backend =
        new ApiBackend(
            family.client(),
            ApiBackend.tls(TestCertificates.ec("api.probed.svc")),
            ApiBackend.HEALTHY);
    String objects = OBJECTS.formatted(family, family.client(), backend.port());
    try {
      try (backend) {
        Sandbox.kubectl(objects, "apply", "-f", "-");
        eventually(() -> assertThat(reachable("reason")).isEqualTo("Reachable"));
        assertThat(backend.probes()).isNotEmpty();
      }
      eventually(() -> assertThat(reachable("reason")).isEqualTo("ConnectionRefused"));
      assertThat(reachable("message")).contains(family.client());
    } finally {
      Sandbox.kubectl(objects, "delete", "--ignore-not-found", "-f", "-");
    }
  }

  private static String reachable(String field) {
    return Sandbox.kubectl(
        "",
        "get",
        "apiservice/v1.probed.example.com",
        "-ojsonpath={.status.conditions[?(@.type=='portico.dev/Reachable')]." + field + "}");
  }
}
