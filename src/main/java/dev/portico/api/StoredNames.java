package dev.portico.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.problem.ObjectKey;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** Names stored in a cluster; some jobs list more of their own. Changing one needs a migration. */
public final class StoredNames {
  public static final String GROUP = "portico.dev";
  public static final String VERSION = "v1alpha1";
  public static final String CATEGORY = "portico";
  public static final String INGRESS_CONTROLLER = "portico.dev/ingress";
  public static final String FINALIZER = "portico.dev/cleanup";
  public static final String FIELD_MANAGER = "portico";
  public static final String DEFAULT_NAMESPACE = "portico-system";

  /** The Lease that the leading operator holds, in its own namespace. */
  public static final String OPERATOR_LEASE = "portico-operator";

  /** Kubernetes' own label on an EndpointSlice. */
  public static final String SERVICE_NAME_LABEL = "kubernetes.io/service-name";

  /** On a Node that the cluster autoscaler is about to remove. */
  public static final String AUTOSCALER_TAINT = "ToBeDeletedByClusterAutoscaler";

  /** Kubernetes' own label for a Node's zone. */
  public static final String ZONE_LABEL = "topology.kubernetes.io/zone";

  /** Kubernetes' own label on a Node that is to take no load balancer's traffic. */
  public static final String EXCLUSION_LABEL =
      "node.kubernetes.io/exclude-from-external-load-balancers";

  /** The LoadBalancerClass of an IngressClass that has no parameters. */
  public static final String DEFAULT_CLASS = "default";

  public static final String MANAGED_BY_LABEL = "app.kubernetes.io/managed-by";
  public static final String MANAGED_BY = "portico";
  public static final String LOAD_BALANCER_LABEL = "portico.dev/load-balancer";

  /** On a Config Connector object or its key pair: the LoadBalancer, or what shares it. */
  public static final String CLOUD_OWNER_LABEL = "portico.dev/cloud-owner";

  /** Marks the operator's copy of a key pair. */
  public static final String KEY_PAIR_LABEL = "portico.dev/key-pair";

  /** On the copy of a key pair: the Secret that it came from, as namespace/name. */
  public static final String SOURCE_ANNOTATION = "portico.dev/source";

  /** On an Ingress: the class that it was taken on under, which tells an edit from an accident. */
  public static final String ADOPTED_ANNOTATION = "portico.dev/adopted-class";

  /** On an Ingress: its UID, and who holds those of its hosts that are contested. */
  public static final String HOST_HOLDERS_ANNOTATION = "portico.dev/host-holders";

  /** What Portico notes on an Ingress, and removes with its finalizer. */
  public static final List<String> INGRESS_ANNOTATIONS =
      List.of(ADOPTED_ANNOTATION, HOST_HOLDERS_ANNOTATION);

  /**
   * On a RouteTable: the other controller's class under which its Ingress is served side by side.
   */
  public static final String FOREIGN_CLASS_ANNOTATION = "portico.dev/foreign-class";

  /** On a temporary RouteTable: the name of the missing one whose routes it serves. */
  public static final String REPLACES_ANNOTATION = "portico.dev/replaces";

  /** Leaves room for a provider's prefix within the 63 characters of a Service name. */
  private static final int READABLE_LENGTH = 36;

  private StoredNames() {}

  /** The Secret in the operator's namespace that holds the last good copy of a key pair. */
  public static String keyPairCopy(ObjectKey secret) {
    return "tls-" + digest(secret.toString(), 32);
  }

  /** The Secret in the operator's namespace that holds a Secret's password hashes. */
  public static String passwordsCopy(ObjectKey secret, boolean keyPerUser) {
    return (keyPerUser ? "users-" : "htpasswd-") + digest(secret.toString(), 32);
  }

  /** It sorts right after the table's own name, which decides between tables of the same age. */
  public static String temporaryTable(ObjectKey table) {
    String name = table.name();
    return name.substring(0, Math.min(name.length(), 200)).replaceFirst("\\.$", "")
        + "--"
        + digest(table.toString(), 16);
  }

  public static String dedicatedLoadBalancer(String loadBalancerClass, ObjectKey member) {
    return readableAndUnique("dedicated", loadBalancerClass, member.namespace(), member.name());
  }

  /** A group that the class does not list has a namespace; one that it lists has none. */
  public static String groupLoadBalancer(String loadBalancerClass, ObjectKey group) {
    return readableAndUnique("group", loadBalancerClass, group.namespace(), group.name());
  }

  /** The first hexadecimal digits of the text's SHA-256. */
  public static String digest(String text, int digits) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(hash).substring(0, digits);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256", e);
    }
  }

  // Tenants choose these parts, so the digest is long enough that none can aim at another's name.
  private static String readableAndUnique(String kind, String... parts) {
    String readable = String.join("-", parts).replaceAll("[^a-z0-9]+", "-");
    String trimmed = readable.substring(0, Math.min(readable.length(), READABLE_LENGTH));
    return trimmed.replaceAll("-$", "") + "-" + digest(kind + "/" + String.join("/", parts), 16);
  }
}
