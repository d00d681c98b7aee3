package dev.portico.operator.cache;

import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;

/**
 * The kinds that the operator's jobs share, pruned to what they read. A job may watch more.
 *
 * @param namespace the operator's own, to which workloads, budgets and reports are limited
 */
public record OperatorCaches(
    String namespace,
    WatchCache<Ingress> ingresses,
    WatchCache<IngressClass> ingressClasses,
    WatchCache<Service> services,
    WatchCache<Secret> secrets,
    WatchCache<LoadBalancerClass> classes,
    WatchCache<RouteTable> tables,
    WatchCache<LoadBalancer> loadBalancers,
    WatchCache<Deployment> deployments,
    WatchCache<DaemonSet> daemonSets,
    WatchCache<PodDisruptionBudget> budgets,
    WatchCache<Pod> pods,
    WatchCache<Node> nodes,
    GkeCaches gke,
    WatchCache<ConfigMap> reports,
    WatchCache<ConfigMap> configMaps) {

  public static OperatorCaches addTo(Watches watches, String namespace) {
    String ours = StoredNames.LOAD_BALANCER_LABEL;
    return new OperatorCaches(
        namespace,
        watches.add(WatchSpec.of(Ingress.class).prunedBy(Pruning::ingress)),
        watches.add(WatchSpec.of(IngressClass.class)),
        watches.add(
            WatchSpec.of(Service.class)
                .prunedBy(service -> ServicePruning.prune(service, namespace))),
        watches.add(
            WatchSpec.of(Secret.class).prunedBy(secret -> Pruning.secret(secret, namespace))),
        watches.add(WatchSpec.of(LoadBalancerClass.class)),
        watches.add(WatchSpec.of(RouteTable.class)),
        watches.add(WatchSpec.of(LoadBalancer.class)),
        watches.add(
            WatchSpec.of(Deployment.class)
                .inNamespace(namespace)
                .labelled(ours)
                .prunedBy(Pruning::applied)),
        watches.add(
            WatchSpec.of(DaemonSet.class)
                .inNamespace(namespace)
                .labelled(NodeAgentNames.LABEL)
                .prunedBy(set -> {})), // matching a dependent takes its managed fields
        watches.add(
            WatchSpec.of(PodDisruptionBudget.class)
                .inNamespace(namespace)
                .labelled(ours)
                .prunedBy(Pruning::applied)),
        watches.add(WatchSpec.of(Pod.class).prunedBy(pod -> PodPruning.prune(pod, namespace))),
        watches.add(WatchSpec.of(Node.class).prunedBy(NodePruning::prune)),
        GkeCaches.addTo(watches),
        watches.add(
            WatchSpec.of(ConfigMap.class).inNamespace(namespace).named(HaproxyReport.CONFIG_MAP)),
        watches.addSecondary(
            WatchSpec.of(ConfigMap.class).prunedBy(Pruning::configMap), "settings"));
  }

  /** An object in the operator's own namespace. */
  public ObjectKey own(String name) {
    return new ObjectKey(namespace, name);
  }
}
