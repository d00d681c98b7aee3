package dev.portico.operator.loadbalancer;

import dev.portico.api.AccessFilters;
import dev.portico.api.Finalizers;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedBulkDependent;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.PasswordFile;
import dev.portico.tls.KeyPairCopy;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Copies validated key pairs, and password hashes, into the operator's namespace, where data-plane
 * pods can read them and where the last good one stays. A copy has no owner, since Ingresses and
 * classes share it.
 */
@Ignore
public final class KeyPairCopies<P extends HasMetadata> extends CachedBulkDependent<Secret, P> {
  private final String namespace;
  private final Function<Context<P>, Map<ObjectKey, TlsKeyPair>> keyPairs;
  private final Function<Context<P>, List<AccessFilters.BasicAuth>> passwords;

  public KeyPairCopies(
      OperatorCaches caches,
      ApiWriter writer,
      Function<Context<P>, Map<ObjectKey, TlsKeyPair>> keyPairs) {
    this(caches, writer, keyPairs, context -> List.of());
  }

  public KeyPairCopies(
      OperatorCaches caches,
      ApiWriter writer,
      Function<Context<P>, Map<ObjectKey, TlsKeyPair>> keyPairs,
      Function<Context<P>, List<AccessFilters.BasicAuth>> passwords) {
    super(caches.secrets(), writer);
    this.passwords = passwords;
    this.namespace = caches.namespace();
    this.keyPairs = keyPairs;
  }

  /** The Secret that this one is a copy of. The cache keeps annotations only on copies. */
  public static Optional<ObjectKey> sourceOf(Secret secret) {
    return Optional.ofNullable(
            secret.getMetadata().getAnnotations().get(StoredNames.SOURCE_ANNOTATION))
        .map(ObjectKey::parse);
  }

  /** The tenant's Secret that a change concerns, whether it or its copy changed. */
  public static Stream<ObjectKey> concerned(WatchEvent<Secret> change) {
    return Stream.concat(
        Stream.of(change.key()), change.versions().flatMap(secret -> sourceOf(secret).stream()));
  }

  @Override
  protected List<Secret> desiredObjects(P primary, Context<P> context) {
    return Stream.concat(
            keyPairs.apply(context).entrySet().stream()
                .map(entry -> KeyPairCopy.of(namespace, entry.getKey(), entry.getValue())),
            passwords.apply(context).stream().map(this::copyOf))
        .distinct()
        .toList();
  }

  /** Unlike a key pair, no last good one stays: a user who was removed must be out at once. */
  private Secret copyOf(AccessFilters.BasicAuth auth) {
    ObjectKey source = ObjectKey.parse(auth.secret());
    PasswordFile file =
        cache
            .get(source)
            .map(secret -> PasswordFile.of(secret.getData(), auth.keyPerUser()))
            .orElse(PasswordFile.EMPTY);
    return KeyPairCopy.of(
        new ObjectKey(namespace, StoredNames.passwordsCopy(source, auth.keyPerUser())),
        source,
        "Opaque",
        file.secretData());
  }

  @Override
  protected boolean matches(Secret actual, Secret desired, Context<P> context) {
    return actual.getData().equals(desired.getData())
        && sourceOf(actual).equals(sourceOf(desired))
        && actual.hasFinalizer(StoredNames.FINALIZER)
        && !isReplaceable(actual, desired);
  }

  @Override
  public Secret update(Secret actual, Secret desired, P primary, Context<P> context) {
    if (isReplaceable(actual, desired)) {
      writer.release(actual);
    }
    return writer.apply(desired);
  }

  /** A deleted copy stays for as long as it is the only place that has the last good key pair. */
  private boolean isReplaceable(Secret actual, Secret desired) {
    return Finalizers.awaitsRelease(actual)
        && sourceOf(desired)
            .flatMap(cache::get)
            .flatMap(source -> TlsKeyPair.parse(source).ifValid())
            .filter(keyPair -> keyPair.secretData().equals(desired.getData()))
            .isPresent();
  }
}
