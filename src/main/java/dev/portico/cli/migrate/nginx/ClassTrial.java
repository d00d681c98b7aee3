package dev.portico.cli.migrate.nginx;

import static java.util.Objects.requireNonNull;

import dev.portico.api.LoadBalancerClass;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.plan.OfflineOperator;
import dev.portico.cli.plan.SimulatedClasses;
import dev.portico.cli.plan.StandIns;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Runs the operator on some Ingresses under a class. It reads only the Secrets that they name. */
final class ClassTrial {
  private static final Map<String, Class<? extends HasMetadata>> TYPES =
      Map.of("Service", Service.class, "Secret", Secret.class, "ConfigMap", ConfigMap.class);

  private final MigrationSource source;
  private final List<Ingress> ingresses;

  /** Empty for one that does not exist. */
  private final Map<ObjectField, Optional<HasMetadata>> named = new HashMap<>();

  private final Set<ObjectField> standIns = new HashSet<>();

  ClassTrial(MigrationSource source, List<Ingress> ingresses) {
    this.source = source;
    this.ingresses = ingresses;
    // One list is quicker than a request for each.
    source
        .list(Service.class, "")
        .items()
        .forEach(each -> named.put(ObjectField.of(each, ""), Optional.of(each)));
  }

  /** What an object names shows only once it is there, so this repeats until nothing is new. */
  OfflineOperator run(LoadBalancerClass loadBalancerClass) {
    while (true) {
      ObjectStore cluster = new ObjectStore();
      cluster.store(loadBalancerClass);
      named.values().forEach(object -> object.ifPresent(cluster::store));
      ingresses.forEach(ingress -> cluster.store(ingress.edit().build()));
      SimulatedClasses.assign(cluster, ProviderKind.HAPROXY);
      OfflineOperator operator = new OfflineOperator(cluster);
      operator.settle(source.now());
      List<ObjectField> wanted =
          operator.references().stream().filter(each -> !named.containsKey(each)).toList();
      if (wanted.isEmpty()) {
        return operator;
      }
      wanted.forEach(this::read);
    }
  }

  List<ObjectField> unchecked(Set<ObjectField> references) {
    return references.stream().filter(standIns::contains).toList();
  }

  /** Leaves out what is said of the content of a Secret that is a stand-in. */
  List<Problem> aboutRealObjects(List<Problem> problems, Set<ObjectField> references) {
    List<Pattern> secrets =
        unchecked(references).stream()
            .filter(each -> each.kind().equals("Secret"))
            .map(each -> Pattern.compile(Pattern.quote(each.toString()) + "(?!\\.?[-a-z0-9])"))
            .toList();
    return problems.stream()
        .filter(
            problem ->
                secrets.stream().noneMatch(secret -> secret.matcher(problem.message()).find()))
        .toList();
  }

  private void read(ObjectField reference) {
    // A tenant's text must not shape the path of a request.
    if (NginxController.reference(reference.object().toString()).isEmpty()) {
      named.put(reference, Optional.empty());
      return;
    }
    ReadResult<? extends HasMetadata> found =
        source.get(requireNonNull(TYPES.get(reference.kind())), reference.object());
    if (source.isUnknown(found)) {
      standIns.add(reference);
      named.put(reference, Optional.of(StandIns.of(reference, ingresses)));
    } else {
      named.put(reference, found.first().map(HasMetadata.class::cast));
    }
  }
}
