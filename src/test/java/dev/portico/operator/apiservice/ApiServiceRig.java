package dev.portico.operator.apiservice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.StatusCondition;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Rig;
import dev.portico.testing.TestCertificates.Issued;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One test's namespace, APIs and backends, removed afterwards. The rig is not the usual shared one,
 * since an API that is down disturbs discovery.
 */
final class ApiServiceRig implements AutoCloseable {
  static final Rig RIG = new Rig("apiservice");
  static final Cluster CLUSTER = RIG.cluster;
  static final TestAuthority CA = TestAuthority.root("test-ca", TestAuthority.YEAR);

  final String namespace;

  private final Deque<HasMetadata> objects = new ArrayDeque<>();
  private final List<ApiBackend> backends = new ArrayList<>();

  ApiServiceRig(String namespace) {
    this.namespace = CLUSTER.namespace(namespace);
    RIG.operator().awaitReady();
  }

  ObjectKey key(String name) {
    return new ObjectKey(namespace, name);
  }

  <T extends HasMetadata> T add(T object) {
    CLUSTER.apply(object);
    objects.push(object);
    return object;
  }

  /** Selects this stage's APIs. The settings are YAML. */
  APIServiceMonitor monitor(String settings) {
    return add(
        ApiObjects.monitor(
            namespace, "selector: {matchLabels: {stage: " + namespace + "}}, " + settings));
  }

  Issued certificate(String service, int days) {
    return CA.server(service + "." + namespace + ".svc", days);
  }

  ApiBackend backend(String service, Handler<HttpServerRequest> behaviour) {
    return backend(certificate(service, TestAuthority.YEAR), behaviour);
  }

  ApiBackend backend(Issued certificate, Handler<HttpServerRequest> behaviour) {
    ApiBackend backend = new ApiBackend(certificate, behaviour);
    backends.add(backend);
    return backend;
  }

  /** A Service with an endpoint for each port. */
  void service(String name, String spec, int... ports) {
    add(ApiObjects.service(key(name), 443, spec));
    for (int number = 0; number < ports.length; number++) {
      add(ApiObjects.slice(key(name), number, ports[number]));
    }
  }

  /** Not yet in the cluster. */
  APIService draft(String service) {
    return ApiObjects.api(key(service), "caBundle: " + CA.bundle());
  }

  APIService api(String name, int... ports) {
    service(name, "", ports);
    return add(draft(name));
  }

  APIService api(String name, Handler<HttpServerRequest> behaviour) {
    return api(name, backend(name, behaviour).port());
  }

  static AggregatedApi read(APIService api) {
    return new AggregatedApi(CLUSTER.reread(api));
  }

  static ConditionValue awaitReason(APIService api, String type, String reason) {
    AtomicReference<ConditionValue> seen = new AtomicReference<>();
    Cluster.eventually(
        () -> {
          seen.set(read(api).conditionValue(type).orElse(null));
          assertThat(seen.get())
              .as("%s of %s: %s", type, api.getMetadata().getName(), seen.get())
              .extracting(ConditionValue::reason)
              .isEqualTo(reason);
        });
    return seen.get();
  }

  static ConditionValue awaitReachable(APIService api, String reason) {
    return awaitReason(api, ApiServiceNames.REACHABLE, reason);
  }

  static StatusCondition awaitReason(APIServiceMonitor monitor, String type, String reason) {
    return CLUSTER.awaitCondition(
        () -> CLUSTER.reread(monitor), found -> found.statusOrEmpty().conditions(), type, reason);
  }

  static APIServiceMonitorStatus status(APIServiceMonitor monitor) {
    return CLUSTER.reread(monitor).statusOrEmpty();
  }

  static List<String> conditionTypes(APIService api) {
    return CLUSTER.reread(api).getStatus().getConditions().stream()
        .map(APIServiceCondition::getType)
        .toList();
  }

  /** As "Warning TimedOut". */
  static List<String> events(APIService api) {
    return CLUSTER.events(api).stream()
        .map(event -> event.getType() + " " + event.getReason())
        .toList();
  }

  @Override
  public void close() {
    objects.stream()
        .filter(each -> each.getMetadata().getNamespace() == null)
        .forEach(CLUSTER::delete);
    backends.forEach(ApiBackend::close);
  }
}
