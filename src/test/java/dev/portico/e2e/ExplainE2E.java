package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli;
import dev.portico.cli.report.Explanation;
import dev.portico.testing.HttpCall;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Faults staged at once on real nodes. Each must fail a real request, and be named rightly. */
class ExplainE2E {
  private static final String NAMESPACE = "faults";
  private static final String ECHO = "image: " + Sandbox.ECHO_IMAGE;

  /** From the first label of a host to the first broken link and its reason. */
  private static final Map<String, String> CAUSES =
      Map.ofEntries(
          Map.entry("class", "ingress ClassMissing"),
          Map.entry("path", "rule NoMatchingPath"),
          Map.entry("auth", "rule ProtectionNotEnforced"),
          Map.entry("service", "service ServiceNotFound"),
          Map.entry("port", "service PortNotFound"),
          Map.entry("selector", "pods NoMatchingPod"),
          Map.entry("target", "pods TargetPortNotFound"),
          Map.entry("image", "pods ImagePullFailing"),
          Map.entry("crash", "pods CrashLooping"),
          Map.entry("probe", "pods ReadinessProbeFailing"),
          Map.entry("huge", "pods PodUnschedulable"));

  private static String address;

  @BeforeAll
  static void stage() {
    CLUSTER.namespace(NAMESPACE);
    String manifests =
        String.join(
            "---\n",
            workload("sound", ECHO),
            workload("image", "image: localhost/absent:1, imagePullPolicy: Never"),
            workload(
                "crash",
                "image: 'busybox:1.37', command: ['false'], readinessProbe: {tcpSocket: {port:"
                    + " 8080}}"),
            workload("probe", ECHO + ", readinessProbe: {httpGet: {port: 8081}}"),
            workload("huge", ECHO + ", resources: {requests: {cpu: '1000'}}"),
            service("selector", "sund", 80, "web"),
            service("target", "sound", 80, "www"),
            service("port", "sound", 81, "web"));
    Sandbox.kubectl(manifests, "-n", NAMESPACE, "apply", "-f", "-");
    CLUSTER.apply(
        TestCertificates.issue("EC", 256, Instant.now().minusSeconds(3600), host("expired"))
            .secret(NAMESPACE, "expired"),
        TestCertificates.ec(host("sound")).secret(NAMESPACE, "sound"));
    TestIngress most = ingress("most").route(host("path"), "/app", "sound");
    Stream.of("service", "port", "selector", "target", "image", "crash", "probe", "huge")
        .forEach(name -> most.route(host(name), "/", name));
    CLUSTER.apply(most);
    CLUSTER.apply(ingress("class").ofClass("portcio").route(host("class"), "/", "sound"));
    CLUSTER.apply(
        ingress("auth")
            .annotated("nginx.ingress.kubernetes.io/auth-type", "basic")
            .route(host("auth"), "/", "sound"));
    TestIngress secure =
        ingress("secure").tls("sound", host("sound"), host("name")).tls("expired", host("expired"));
    Stream.of("sound", "name", "expired").forEach(name -> secure.route(host(name), "/", "sound"));
    address = Sandbox.address(CLUSTER.apply(secure));
  }

  @AfterAll
  static void stopCrashing() {
    Sandbox.kubectl("", "delete", "namespace", NAMESPACE, "--wait=false");
  }

  @Test
  void eachFaultGetsItsOwnCause() {
    eventually(
        () ->
            assertThat(InProcessCli.cause(explain("https://" + host("sound"))))
                .isIn("OK", "WARNING"));
    eventually(
        () ->
            assertThat(Sandbox.pod(HttpCall.to(address, 80).host(host("sound"))))
                .startsWith("sound-"));
    CAUSES.forEach(
        (name, cause) ->
            eventually(
                () -> {
                  Explanation explanation = explain(host(name));
                  assertThat(InProcessCli.cause(explanation))
                      .as("%s", explanation)
                      .isEqualTo(cause);
                  assertThat(HttpCall.to(address, 80).host(host(name)).send().status())
                      .as(name)
                      .isIn(404, 503)
                      .isEqualTo(requireNonNullElse(explanation.status(), 404));
                }));
  }

  @Test
  void aCertificateThatClientsRefuseIsNamed() {
    eventually(
        () ->
            assertThat(InProcessCli.cause(explain("https://" + host("expired"))))
                .isEqualTo("certificate CertificateExpired"));
    assertThat(presented("expired").getNotAfter().toInstant()).isBefore(Instant.now());
    assertThat(InProcessCli.cause(explain("https://" + host("name"))))
        .isEqualTo("certificate CertificateNameMismatch");
    assertThat(presented("name")).isEqualTo(presented("sound"));
  }

  private static X509Certificate presented(String name) {
    return HttpCall.to(address, 443)
        .tls(host(name))
        .host(host(name))
        .send()
        .certificate()
        .orElseThrow();
  }

  private static Explanation explain(String subject) {
    return InProcessCli.explain(CLUSTER.kubeconfig(), subject);
  }

  private static String host(String name) {
    return name + ".faults.example.com";
  }

  private static TestIngress ingress(String name) {
    return TestIngress.named(NAMESPACE, name).ofClass("portico");
  }

  private static String workload(String name, String container) {
    return """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: %1$s}
    spec:
      selector: {matchLabels: {app: %1$s}}
      template:
        metadata: {labels: {app: %1$s}}
        spec: {containers: [{name: main, ports: [{name: web, containerPort: 8080}], %2$s}]}
    ---
    """
            .formatted(name, container)
        + service(name, name, 80, "web");
  }

  private static String service(String name, String app, int port, String targetPort) {
    return """
    apiVersion: v1
    kind: Service
    metadata: {name: %s}
    spec: {selector: {app: %s}, ports: [{port: %d, targetPort: %s}]}
    """
        .formatted(name, app, port, targetPort);
  }
}
