package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import dev.portico.api.RouteTableStatus.Claim;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What one Ingress asks for, resolved. It has the Ingress's namespace and name. */
@Group(StoredNames.GROUP)
@Version(StoredNames.VERSION)
@ShortNames("rt")
@Categories(StoredNames.CATEGORY)
@JsonClassDescription(
    "The resolved routes of one Ingress, and its conditions. Only the operator writes it.")
@ValidationRule(value = "has(self.spec)", message = "spec is required")
@AdditionalPrinterColumn(name = "LoadBalancer", jsonPath = ".spec.attachments[*].loadBalancer")
@AdditionalPrinterColumn(
    name = "Ready",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(
    name = "Reason",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].reason")
@AdditionalPrinterColumn(
    name = "Message",
    jsonPath = ".status.conditions[?(@.type==\"Ready\")].message",
    priority = 1)
@AdditionalPrinterColumn(
    name = "Age",
    jsonPath = ".metadata.creationTimestamp",
    type = AdditionalPrinterColumn.Type.DATE)
public final class RouteTable extends CustomResource<RouteTableSpec, RouteTableStatus>
    implements Namespaced {

  public RouteTableStatus statusOrEmpty() {
    return requireNonNullElse(getStatus(), RouteTableStatus.EMPTY);
  }

  /** The hosts that it holds. A table of the first release has them in its status alone. */
  public List<Claim> claims() {
    return getSpec().claims().isEmpty() ? statusOrEmpty().claims() : Claim.of(getSpec().claims());
  }

  public List<String> hostsOn(String loadBalancer) {
    return Claim.hostsOn(claims(), loadBalancer);
  }

  /** Empty unless it holds the host. A claim that is only in the status counts as the latest. */
  public Optional<Instant> heldSince(String loadBalancer, String host) {
    if (getSpec().claims().isEmpty()) {
      return Optional.of(Instant.MAX).filter(unused -> hostsOn(loadBalancer).contains(host));
    }
    return getSpec().claims().stream()
        .filter(claim -> claim.host().equals(host) && claim.loadBalancer().equals(loadBalancer))
        .findFirst()
        .map(HostClaim::grantedAt);
  }

  /** The Ingress that it was made from. Only a temporary table has another name. */
  public ObjectKey sourceKey() {
    ObjectKey key = ObjectKey.of(this);
    return key.sibling(
        getMetadata().getAnnotations().getOrDefault(StoredNames.REPLACES_ANNOTATION, key.name()));
  }

  /** Whether it only serves until the Ingress's own table is made again or restored. */
  public boolean temporary() {
    return getMetadata().getAnnotations().containsKey(StoredNames.REPLACES_ANNOTATION);
  }

  /** Present while its Ingress is another controller's, and is served side by side with that. */
  public Optional<String> foreignClass() {
    return Optional.ofNullable(
        getMetadata().getAnnotations().get(StoredNames.FOREIGN_CLASS_ANNOTATION));
  }

  public void noteForeignClass(String name) {
    getMetadata().getAnnotations().put(StoredNames.FOREIGN_CLASS_ANNOTATION, name);
  }

  /** The load balancers that the table is meant for, and any that it is still leaving. */
  public Set<String> loadBalancers() {
    Set<String> names = new TreeSet<>();
    getSpec().attachments().forEach(attachment -> names.add(attachment.loadBalancer()));
    claims().forEach(claim -> names.add(claim.loadBalancer()));
    return names;
  }

  public boolean isMeantFor(String loadBalancer) {
    return getSpec().attachmentTo(loadBalancer).isPresent();
  }

  /** The Secrets whose key pairs the table presents, to clients or to backends. */
  public List<ObjectKey> keyPairSecrets() {
    return Stream.concat(
            getSpec().certificates().stream()
                .filter(tls -> !tls.missing())
                .map(tls -> ObjectKey.of(this).sibling(tls.secretName())),
            getSpec().backends().stream()
                .flatMap(backend -> Stream.ofNullable(backend.connection()))
                .flatMap(connection -> Stream.ofNullable(connection.keyPair()))
                .map(ObjectKey::parse))
        .distinct()
        .toList();
  }

  public List<AccessFilters.BasicAuth> passwordFiles() {
    return getSpec()
        .allFilters()
        .flatMap(filter -> Stream.ofNullable(filter.basicAuth()))
        .distinct()
        .toList();
  }

  /** Every Secret whose copy the table uses. */
  public List<ObjectKey> copiedSecrets() {
    return Stream.concat(
            keyPairSecrets().stream(),
            passwordFiles().stream().map(auth -> ObjectKey.parse(auth.secret())))
        .distinct()
        .toList();
  }

  /** The problem with its class that keeps the table as it was, if there is one. */
  public Optional<Problem> frozenBy() {
    return statusOrEmpty().problems().stream().filter(Problem::freezes).findFirst();
  }

  /** Whether the operator waits for the data plane to confirm that it serves this table. */
  public boolean awaitsDataPlane() {
    return !claims().isEmpty() && !programmed();
  }

  /** Whether the data plane has confirmed this generation. */
  public boolean programmed() {
    long generation = requireNonNullElse(getMetadata().getGeneration(), 0L);
    return StatusCondition.find(statusOrEmpty().conditions(), RouteTableStatus.PROGRAMMED)
        .filter(condition -> condition.holds() && condition.observedGeneration() == generation)
        .isPresent();
  }
}
