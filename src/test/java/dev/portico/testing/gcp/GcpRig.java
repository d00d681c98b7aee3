package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import dev.portico.api.configconnector.Compute;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Rig;
import dev.portico.testing.TestData;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/** A {@link Rig} with kubernetes/gcp installed, and the stand-in running on its API server. */
public final class GcpRig implements ConfigConnector.Store, AutoCloseable {
  public static final String NAMESPACE = GcpSettings.DEFAULT_NAMESPACE;
  public static final String NO_SCHEMAS =
      "PORTICO_TEST_DATA is not set, so Config Connector's CRDs have no schemas here, and a field"
          + " that Google's lack goes unnoticed";
  public static final String EXPOSED = "{\"exposed_ports\": {\"80\": {}}}";

  private static final Logger LOG = Logger.getLogger(GcpRig.class);
  private static GcpRig shared;

  public final Rig rig;
  public final Cluster cluster;
  public final FakeCloud cloud = new FakeCloud();
  public final CloudTraffic traffic = new CloudTraffic(cloud);
  public final ConfigConnector connector = new ConfigConnector(cloud, this);

  private final List<SharedIndexInformer<? extends HasMetadata>> computeInformers =
      new ArrayList<>();
  private final SharedIndexInformer<Service> services;
  private final Set<String> seenServices = new HashSet<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("config-connector"));

  public GcpRig(String name) {
    this(name, PorticoBuild.WORKING_TREE);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // round lets nothing escape
  public GcpRig(String name, PorticoBuild build) {
    rig = new Rig(name, build);
    cluster = rig.cluster;
    // It would notice the new kinds, but only after a while.
    rig.operator().close();
    installKinds();
    cluster
        .kubectl("", "apply", "--server-side", "--kustomize", build.file("kubernetes/gcp"))
        .orThrow();
    rig.startOperator();
    computeKinds()
        .forEach(
            type ->
                computeInformers.add(cluster.client().resources(type).inAnyNamespace().inform()));
    services = cluster.client().services().inAnyNamespace().inform();
    timer.scheduleWithFixedDelay(this::round, 0, 50, TimeUnit.MILLISECONDS);
  }

  /** For tests that keep to namespaces and classes of their own. */
  public static synchronized GcpRig shared() {
    if (shared == null) {
      shared = new GcpRig("gcp");
    }
    return shared;
  }

  /** More of spec.gcp, and more of spec, both in flow style. */
  public void addClass(String name, String gcp, String rest) {
    rig.addClass(name, "gcp: {" + OfflineCloud.SETTINGS + ", " + gcp + "}, " + rest);
  }

  public void addServices(String namespace, String... names) {
    for (String name : names) {
      Service service = Manifests.service(cluster.namespace(namespace), name);
      service.getMetadata().getAnnotations().put("cloud.google.com/neg", EXPOSED);
      cluster.apply(service);
    }
  }

  /** Waits until the Ingress is ready, and returns its first address. */
  public String awaitAddress(Ingress ingress) {
    cluster.awaitReady(ingress);
    return cluster.addresses(ingress).get(0);
  }

  /** The names of the provider's objects and Secrets, read from the server. */
  public List<String> names() {
    return Arrays.stream(CloudKind.values())
        .flatMap(
            kind ->
                cluster
                    .client()
                    .resources(kind.type())
                    .inNamespace(NAMESPACE)
                    .list()
                    .getItems()
                    .stream())
        .map(object -> object.getMetadata().getName())
        .toList();
  }

  @Override
  public Optional<ComputeObject> object(String kind, ObjectKey key) {
    return computeInformers.stream()
        .flatMap(
            informer ->
                Stream.<HasMetadata>ofNullable(informer.getStore().getByKey(key.toString())))
        .filter(object -> object.getKind().equals(kind))
        .map(ComputeObject.class::cast)
        .findFirst();
  }

  public List<ComputeObject> objects() {
    return computeInformers.stream()
        .flatMap(informer -> informer.getStore().list().stream())
        .map(ComputeObject.class::cast)
        .toList();
  }

  @Override
  public Optional<Secret> secret(ObjectKey key) {
    return Optional.ofNullable(cluster.get(Secret.class, key));
  }

  @Override
  public void setSpec(ComputeObject object, ObjectNode spec) {
    cluster.client().resource(object).patch(merging(), patch(object).set("spec", spec).toString());
  }

  @Override
  public void setStatus(ComputeObject object, ObjectNode status) {
    cluster
        .client()
        .resource(object)
        .subresource("status")
        .patch(merging(), patch(object).set("status", status).toString());
  }

  @Override
  public void setFinalizers(ComputeObject object, List<String> finalizers) {
    ObjectNode patch = patch(object);
    finalizers.forEach(patch.withObjectProperty("metadata").putArray("finalizers")::add);
    cluster.client().resource(object).patch(merging(), patch.toString());
  }

  @Override
  public void close() throws Exception {
    timer.shutdownNow();
    computeInformers.forEach(SharedIndexInformer::close);
    services.close();
    rig.close();
  }

  private void round() {
    objects().stream()
        .filter(
            object ->
                !ObservedObject.of(object).isApplied()
                    || object instanceof Compute.ManagedSslCertificate)
        .forEach(object -> attempt(() -> connector.advance(object)));
    // A Service that could not be annotated has changed, and so has another version.
    services.getStore().list().stream()
        .filter(service -> seenServices.add(service.getMetadata().getResourceVersion()))
        .forEach(service -> attempt(() -> reportGroups(service)));
  }

  private void reportGroups(Service service) {
    new NegController(cloud)
        .sync(service)
        .filter(
            report ->
                !report
                    .status()
                    .equals(service.getMetadata().getAnnotations().get(NegController.NEG_STATUS)))
        .ifPresent(
            report -> {
              report.records().forEach(cluster::apply);
              ObjectNode patch = patch(service);
              patch
                  .withObjectProperty("metadata")
                  .putObject("annotations")
                  .put(NegController.NEG_STATUS, report.status());
              cluster.client().resource(service).patch(merging(), patch.toString());
            });
  }

  // A lost race is settled in the next round. Anything else must fail the test.
  private void attempt(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      if (!(e instanceof KubernetesClientException refused
          && Set.of(404, 409).contains(refused.getCode()))) {
        cloud.mistake("the stand-in", e.toString());
      }
    }
  }

  /** Portico writes by server-side apply, which refuses any field that Google's schemas lack. */
  private void installKinds() {
    TestData.folder("config-connector")
        .ifPresentOrElse(
            folder -> cluster.kubectl("", "create", "--filename", folder.toString()).orThrow(),
            () -> {
              LOG.warn(NO_SCHEMAS);
              computeKinds().forEach(type -> cluster.apply(schemaless(type, "{status: {}}")));
            });
    cluster.apply(schemaless(ServiceNetworkEndpointGroup.class, "{}"));
    cluster.kubectl("", "apply", "--server-side", "--kustomize", "crds/gke").orThrow();
    cluster.awaitCrds();
  }

  private static CustomResourceDefinition schemaless(
      Class<? extends HasMetadata> type, String subresources) {
    return Manifests.parse(
        CustomResourceDefinition.class,
        """
        metadata: {name: %1$s.%2$s}
        spec:
          group: %2$s
          scope: Namespaced
          names: {plural: %1$s, kind: %3$s}
          versions:
            - name: %4$s
              served: true
              storage: true
              subresources: %5$s
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """,
        HasMetadata.getPlural(type),
        HasMetadata.getGroup(type),
        HasMetadata.getKind(type),
        HasMetadata.getVersion(type),
        subresources);
  }

  private static Stream<Class<? extends HasMetadata>> computeKinds() {
    return Arrays.stream(CloudKind.values())
        .<Class<? extends HasMetadata>>map(CloudKind::type)
        .filter(ComputeObject.class::isAssignableFrom);
  }

  private static ObjectNode patch(HasMetadata object) {
    ObjectNode patch = JsonNodeFactory.instance.objectNode();
    patch.putObject("metadata").put("resourceVersion", object.getMetadata().getResourceVersion());
    return patch;
  }

  private static PatchContext merging() {
    return PatchContext.of(PatchType.JSON_MERGE);
  }
}
