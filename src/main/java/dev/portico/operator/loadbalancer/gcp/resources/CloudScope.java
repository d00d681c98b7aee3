package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.StoredNames;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The location and the names of one owner's objects.
 *
 * @param owner a LoadBalancer's name, or a name with a dot for objects that several share
 */
public record CloudScope(GcpSettings settings, String owner) {
  static final String API = "https://www.googleapis.com/compute/v1/";

  private static final int READABLE_LENGTH = 26;
  private static final int VARIANT_LENGTH = 8;
  private static final Pattern OURS =
      Pattern.compile("portico-[a-z]{2}-[-a-z0-9]+-[0-9a-f]{16}-[0-9a-f]{8}");

  public static CloudScope of(LoadBalancer loadBalancer) {
    return new CloudScope(
        requireNonNull(loadBalancer.getSpec().gcp()), loadBalancer.getMetadata().getName());
  }

  public static CloudScope ofFirewall(GcpSettings settings, String loadBalancerClass) {
    return new CloudScope(settings, "firewall." + loadBalancerClass);
  }

  /** A machine can be in only one load-balanced group, so all of a cluster's classes share them. */
  public static CloudScope ofInstanceGroups(GcpSettings settings) {
    return new CloudScope(
        settings,
        "groups." + StoredNames.digest(settings.project() + "/" + settings.cluster(), 16));
  }

  public static boolean isShared(String owner) {
    return owner.contains(".");
  }

  /** The owner, in Config Connector's namespace. */
  public ObjectKey key() {
    return new ObjectKey(settings.namespace(), owner);
  }

  /** The object to apply. It has no owner reference, and deleting it leaves the cloud alone. */
  public HasMetadata object(CloudWrite.Write write) {
    DesiredObject wanted = write.wanted();
    HasMetadata object = wanted.kind().newObject();
    object.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(settings.namespace())
            .withName(wanted.name())
            .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
            .addToLabels(StoredNames.CLOUD_OWNER_LABEL, owner)
            .build());
    if (object instanceof Secret secret) {

      secret.setImmutable(true);
      wanted
          .spec()
          .properties()
          .forEach(field -> secret.getData().put(field.getKey(), field.getValue().asText()));
      return secret;
    }
    Map<String, String> annotations = new TreeMap<>(wanted.annotations());
    annotations.put(
        ComputeObject.PROJECT,
        wanted.kind() == CloudKind.FIREWALL ? networkProject() : settings.project());
    annotations.put(
        ComputeObject.STATE_INTO_SPEC,
        wanted.annotations().containsKey(StateAnnotations.BORROWED)
                && wanted.kind() == CloudKind.FORWARDING_RULE
            ? "merge"
            : "absent");
    if (wanted.kind() == CloudKind.BACKEND_SERVICE) {
      // Unless this names the field, Config Connector never adds groups to an empty list.
      annotations.put(
          "kubectl.kubernetes.io/last-applied-configuration", "{\"spec\":{\"backend\":[]}}");
    }
    annotations.put(ComputeObject.DELETION_POLICY, ComputeObject.ABANDON);
    if (!write.dropped().isEmpty()) {
      annotations.put(StateAnnotations.DROPPED, String.join(" ", write.dropped()));
    }
    object.getMetadata().setAnnotations(annotations);
    ((ComputeObject) object).setSpec(wanted.spec());
    return object;
  }

  /**
   * The name of both the object and the cloud resource.
   *
   * @param role what it is for. Tenants choose part of it, so its digest is long.
   * @param variant whatever cannot be changed in place; a new one makes a replacement
   */
  String name(CloudKind kind, String readable, String role, String variant) {
    String words = readable.replaceAll("[^a-z0-9]+", "-");
    return String.join(
        "-",
        "portico",
        kind.code(),
        words.substring(0, Math.min(words.length(), READABLE_LENGTH)).replaceAll("-$", ""),
        StoredNames.digest(
            String.join("/", settings.cluster(), settings.namespace(), owner, role), 16),
        StoredNames.digest(variant, VARIANT_LENGTH));
  }

  String name(CloudKind kind, String role, String variant) {
    return name(kind, owner, role, variant);
  }

  static boolean isPorticos(String name) {
    return OURS.matcher(name).matches();
  }

  /** Whether one is a replacement for the other, or the same. */
  static boolean haveSameRole(String name, String other) {
    return name.length() == other.length()
        && name.regionMatches(0, other, 0, name.length() - VARIANT_LENGTH);
  }

  boolean isRegional() {
    return settings.scheme() == GcpSettings.Scheme.REGIONAL_INTERNAL;
  }

  String scheme() {
    return isRegional() ? "INTERNAL_MANAGED" : "EXTERNAL";
  }

  /** A new spec with only its location. */
  ObjectNode specWithLocation() {
    return JsonSpecs.object().put("location", isRegional() ? settings.region() : "global");
  }

  String path(String collection, String name) {
    String scope = isRegional() ? "regions/" + settings.region() : "global";
    return String.join("/", "projects", settings.project(), scope, collection, name);
  }

  ObjectNode network() {
    return inProject("global/networks", settings.network());
  }

  /** On a Shared VPC, the host project. */
  String networkProject() {
    String[] path = settings.network().split("/", -1);
    return path.length > 1 ? path[1] : settings.project();
  }

  ObjectNode subnetwork() {
    return subnetwork(requireNonNullElse(settings.subnetwork(), ""));
  }

  ObjectNode subnetwork(String nameOrPath) {
    return inProject("regions/" + settings.region() + "/subnetworks", nameOrPath);
  }

  // On a Shared VPC the class gives the whole path, in the host project.
  private ObjectNode inProject(String collection, String nameOrPath) {
    return JsonSpecs.external(
        API
            + (nameOrPath.contains("/")
                ? nameOrPath
                : String.join("/", "projects", settings.project(), collection, nameOrPath)));
  }
}
