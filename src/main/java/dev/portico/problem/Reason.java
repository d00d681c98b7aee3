package dev.portico.problem;

import static dev.portico.problem.ConditionTypes.ACCEPTED;
import static dev.portico.problem.ConditionTypes.ADDRESS_ASSIGNED;
import static dev.portico.problem.ConditionTypes.AVAILABLE_MANAGED;
import static dev.portico.problem.ConditionTypes.BACKENDS_RESOLVED;
import static dev.portico.problem.ConditionTypes.CERTIFICATES_VALID;
import static dev.portico.problem.ConditionTypes.CONFIRMED;
import static dev.portico.problem.ConditionTypes.EVENT_ONLY;
import static dev.portico.problem.ConditionTypes.NODES_COMPATIBLE;
import static dev.portico.problem.ConditionTypes.OLD_RULES_REMOVED;
import static dev.portico.problem.ConditionTypes.PODS_HEALTHY;
import static dev.portico.problem.ConditionTypes.READY;
import static dev.portico.problem.ConditionTypes.ROLLED_OUT;
import static dev.portico.problem.ConditionTypes.SETTINGS_APPLIED;
import static dev.portico.problem.Problem.Severity.ERROR;
import static dev.portico.problem.Problem.Severity.NOTE;
import static dev.portico.problem.Problem.Severity.WARNING;

import java.util.Optional;

/** Every kind of problem, with the condition that it turns false. The codes are public. */
public enum Reason {
  // Classes, Ingresses and load balancers: what they ask for, and any request of the operator
  CLASS_MISSING("ClassMissing", ACCEPTED, ERROR),
  CLASS_NOT_DEFAULT("ClassNotDefault", ACCEPTED, ERROR),
  INVALID_CLASS("InvalidClass", ACCEPTED, ERROR),
  OTHER_CONTROLLER("OtherController", ACCEPTED, ERROR),
  NAMESPACE_NOT_ALLOWED("NamespaceNotAllowed", ACCEPTED, ERROR),
  GROUP_NOT_ALLOWED("GroupNotAllowed", ACCEPTED, ERROR),
  HOST_NOT_ALLOWED("HostNotAllowed", ACCEPTED, ERROR),
  HOST_TAKEN("HostTaken", ACCEPTED, ERROR),
  PATH_TAKEN("PathTaken", ACCEPTED, ERROR),
  NO_MAIN_ROUTE("NoMainRoute", ACCEPTED, WARNING),
  IDLE_CANARY("NoMainRoute", ACCEPTED, NOTE),
  INVALID_HOST("InvalidHost", ACCEPTED, ERROR),
  INVALID_PATH("InvalidPath", ACCEPTED, ERROR),
  LIMIT_EXCEEDED("LimitExceeded", ACCEPTED, ERROR),
  INVALID_SETTING("InvalidSetting", ACCEPTED, ERROR),
  NO_ROUTES("NoRoutes", ACCEPTED, WARNING),
  SERVICE_TERMINATING("ServiceTerminating", ACCEPTED, WARNING),
  REQUEST_FORBIDDEN("RequestForbidden", ACCEPTED, ERROR),
  REQUEST_INVALID("RequestInvalid", ACCEPTED, ERROR),
  REQUEST_FAILING("RequestFailing", ACCEPTED, ERROR),
  GROUP_CONFLICT("GroupConflict", ACCEPTED, ERROR),
  CLOUD_NAME_NOT_ALLOWED("CloudNameNotAllowed", ACCEPTED, ERROR),
  CLOUD_FAILURE("CloudFailure", ACCEPTED, ERROR),
  CONFIG_CONNECTOR_MISSING("ConfigConnectorMissing", ACCEPTED, ERROR),

  // Backends
  NO_ELIGIBLE_NODE("NoEligibleNode", BACKENDS_RESOLVED, ERROR),
  SERVICE_NOT_FOUND("ServiceNotFound", BACKENDS_RESOLVED, ERROR),
  PORT_NOT_FOUND("PortNotFound", BACKENDS_RESOLVED, ERROR),
  UNSUPPORTED_BACKEND("UnsupportedBackend", BACKENDS_RESOLVED, ERROR),
  EXTERNAL_NAME_NOT_ALLOWED("ExternalNameNotAllowed", BACKENDS_RESOLVED, ERROR),
  SERVICE_NEEDS_EDIT("ServiceNeedsEdit", BACKENDS_RESOLVED, ERROR),
  ENDPOINT_GROUPS_PENDING("EndpointGroupsPending", BACKENDS_RESOLVED, ERROR),
  EXTERNAL_NAME_FORBIDDEN("ExternalNameForbidden", BACKENDS_RESOLVED, ERROR),
  EXTERNAL_NAME_NOT_RESOLVED("ExternalNameNotResolved", BACKENDS_RESOLVED, ERROR),
  EXTERNAL_NAME_STALE("ExternalNameStale", BACKENDS_RESOLVED, WARNING),

  // Certificates
  CERTIFICATE_PENDING("CertificatePending", CERTIFICATES_VALID, WARNING),
  SECRET_NOT_FOUND("SecretNotFound", CERTIFICATES_VALID, WARNING),
  INVALID_CERTIFICATE("InvalidCertificate", CERTIFICATES_VALID, WARNING),
  CERTIFICATE_EXPIRED("CertificateExpired", CERTIFICATES_VALID, WARNING),
  CERTIFICATE_NAME_MISMATCH("CertificateNameMismatch", CERTIFICATES_VALID, WARNING),
  CERTIFICATE_NOT_USED("CertificateNotUsed", CERTIFICATES_VALID, WARNING),
  NO_USABLE_PROTOCOL("NoUsableProtocol", CERTIFICATES_VALID, ERROR),

  // Annotations and configuration objects
  CLOUD_NAME_NOT_PINNED("CloudNameNotPinned", SETTINGS_APPLIED, WARNING),
  PROTECTION_NOT_ENFORCED("ProtectionNotEnforced", SETTINGS_APPLIED, ERROR),
  PROTECTION_WAIVED("ProtectionWaived", SETTINGS_APPLIED, WARNING),
  INVALID_ANNOTATION("InvalidAnnotation", SETTINGS_APPLIED, ERROR),
  INVALID_CONFIG("InvalidConfig", SETTINGS_APPLIED, ERROR),
  BACKEND_CONFIG_NOT_FOUND("BackendConfigNotFound", SETTINGS_APPLIED, ERROR),
  CONFIG_NOT_FOUND("ConfigNotFound", SETTINGS_APPLIED, WARNING),
  INGRESS_NEEDS_EDIT("IngressNeedsEdit", SETTINGS_APPLIED, WARNING),
  REDIRECT_PORT_MISMATCH("RedirectPortMismatch", SETTINGS_APPLIED, WARNING),
  FOREIGN_CLASS_CONFLICT("ForeignClassConflict", SETTINGS_APPLIED, WARNING),
  NO_EFFECT("NoEffect", SETTINGS_APPLIED, WARNING),
  MET_OTHERWISE("MetOtherwise", SETTINGS_APPLIED, NOTE),
  IGNORED_BY_NGINX("IgnoredByIngressNginx", SETTINGS_APPLIED, NOTE),
  HOST_CLOSED("HostClosed", SETTINGS_APPLIED, ERROR),
  PLAIN_HTTP_REFUSED("PlainHttpRefused", SETTINGS_APPLIED, ERROR),
  UNSUPPORTED_ANNOTATION("UnsupportedAnnotation", SETTINGS_APPLIED, ERROR),
  UNSUPPORTED_MATCH("UnsupportedMatch", SETTINGS_APPLIED, ERROR),

  // Portico's own pods
  POD_REFUSED("PodRefused", PODS_HEALTHY, ERROR),
  POD_UNSCHEDULABLE("PodUnschedulable", PODS_HEALTHY, ERROR),
  POD_FAILING("PodFailing", PODS_HEALTHY, ERROR),
  CONFIGURATION_REJECTED("ConfigurationRejected", PODS_HEALTHY, ERROR),

  // Address pools
  INVALID_ADDRESSES("InvalidAddresses", ACCEPTED, ERROR),
  POOL_OVERLAP("PoolOverlap", ACCEPTED, ERROR),
  COVERS_CLUSTER_ADDRESS("CoversClusterAddress", ACCEPTED, ERROR),
  ADDRESSES_IN_USE("AddressesInUse", READY, ERROR),

  // A Service's addresses. A warning becomes the condition's reason, and leaves it true.
  INVALID_ADDRESS_REQUEST("InvalidAddressRequest", ADDRESS_ASSIGNED, ERROR),
  NO_POOL("NoPool", ADDRESS_ASSIGNED, ERROR),
  POOL_NOT_ALLOWED("PoolNotAllowed", ADDRESS_ASSIGNED, ERROR),
  POOL_EXHAUSTED("PoolExhausted", ADDRESS_ASSIGNED, ERROR),
  ADDRESS_TAKEN("AddressTaken", ADDRESS_ASSIGNED, ERROR),
  ADDRESS_OUTSIDE_POOLS("AddressOutsidePools", ADDRESS_ASSIGNED, ERROR),
  PORT_TAKEN("PortTaken", ADDRESS_ASSIGNED, ERROR),
  BROADCAST_ADDRESS("BroadcastAddress", ADDRESS_ASSIGNED, ERROR),
  ADDRESS_NOT_AS_REQUESTED("AddressNotAsRequested", ADDRESS_ASSIGNED, WARNING),
  SHARING_CONFLICT("SharingConflict", ADDRESS_ASSIGNED, WARNING),
  ADDRESS_NOT_RESTORED("AddressNotRestored", EVENT_ONLY, WARNING),
  ADDRESS_RETIRING("AddressRetiring", EVENT_ONLY, WARNING),
  OTHER_ALLOCATOR("OtherAllocator", EVENT_ONLY, WARNING),
  EXTERNAL_IP_NOT_ALLOWED("ExternalIPNotAllowed", EVENT_ONLY, WARNING),
  EXTERNAL_IP_TAKEN("ExternalIPTaken", EVENT_ONLY, WARNING),
  EXTERNAL_IPS_DISABLED("ExternalIPsDisabled", EVENT_ONLY, WARNING),
  EXTERNAL_IP_VIOLATION("ExternalIPViolation", EVENT_ONLY, WARNING),

  // The NodeAgent
  CONFIRMATION_REQUIRED("ConfirmationRequired", CONFIRMED, ERROR),
  NODE_NOT_ANSWERING("NodeNotAnswering", PODS_HEALTHY, ERROR),
  NO_NODES("NoNodes", ROLLED_OUT, ERROR),
  STALE_RULES("StaleRules", OLD_RULES_REMOVED, ERROR),
  KUBE_PROXY_STILL_RUNS("KubeProxyStillRuns", OLD_RULES_REMOVED, ERROR),
  NODE_ABANDONED("NodeAbandoned", OLD_RULES_REMOVED, WARNING),
  RULES_BYPASSED("RulesBypassed", NODES_COMPATIBLE, ERROR),
  RULES_MAY_BE_BYPASSED("RulesMayBeBypassed", NODES_COMPATIBLE, WARNING),
  PODS_OUTSIDE_NODE_RANGE("PodsOutsideNodeRange", NODES_COMPATIBLE, WARNING),
  CONNTRACK_NOT_TUNED("ConntrackNotTuned", NODES_COMPATIBLE, WARNING),

  // Events that an agent puts on a Service
  RULES_REFUSED("RulesRefused", READY, ERROR),
  HEALTH_CHECK_PORT_TAKEN("HealthCheckPortUnavailable", READY, ERROR),

  // APIService monitors
  CLIENT_SECRET_NOT_FOUND("SecretNotFound", ACCEPTED, ERROR),
  SECRET_EXPOSED("SecretExposed", ACCEPTED, ERROR),
  INVALID_CLIENT_CERTIFICATE("InvalidClientCertificate", ACCEPTED, ERROR),
  OTHER_WRITER("OtherWriter", AVAILABLE_MANAGED, WARNING),

  // Manifest files, before the operator would see them
  INVALID_SYNTAX("InvalidSyntax", ACCEPTED, ERROR),
  UNKNOWN_KIND("UnknownKind", ACCEPTED, ERROR),
  UNSERVED_VERSION("UnservedVersion", ACCEPTED, ERROR),
  UNKNOWN_FIELD("UnknownField", ACCEPTED, ERROR),
  MISSING_FIELD("MissingField", ACCEPTED, ERROR),
  INVALID_VALUE("InvalidValue", ACCEPTED, ERROR),
  UNFILLED_VARIABLE("UnfilledVariable", ACCEPTED, ERROR),
  DUPLICATE_FIELD("DuplicateField", ACCEPTED, ERROR),
  NOT_AN_OBJECT("NotAnObject", ACCEPTED, WARNING),
  UNKNOWN_GKE_KIND("UnknownKind", ACCEPTED, WARNING),
  DUPLICATE_OBJECT("DuplicateObject", ACCEPTED, WARNING),

  // Another product's configuration, as portico migrate converts it
  NOT_CONVERTIBLE("NotConvertible", ACCEPTED, ERROR),
  NOT_CARRIED_OVER("NotCarriedOver", ACCEPTED, WARNING),
  LEFT_FOR_CUTOVER("LeftForCutover", ACCEPTED, WARNING),
  TRUSTS_EVERYONE("TrustsEveryone", ACCEPTED, WARNING),
  NOT_CHECKED("NotChecked", ACCEPTED, WARNING),
  CONVERTED("Converted", ACCEPTED, NOTE),
  ASSUMED("Assumed", ACCEPTED, NOTE);

  private final String code;
  private final String conditionType;
  private final Problem.Severity severity;

  Reason(String code, String conditionType, Problem.Severity severity) {
    this.code = code;
    this.conditionType = conditionType;
    this.severity = severity;
  }

  /** The reason of conditions and Events. */
  public String code() {
    return code;
  }

  public String conditionType() {
    return conditionType;
  }

  /** A problem with one field of one object, and what to do about it. */
  public Problem at(ObjectField field, String fault, String remedy) {
    return problem(Optional.of(field), fault, remedy);
  }

  /** For text that cannot be told to belong to an object. */
  public Problem withoutObject(String fault, String remedy) {
    return problem(Optional.empty(), fault, remedy);
  }

  private Problem problem(Optional<ObjectField> field, String fault, String remedy) {
    ProblemText text = new ProblemText(field, fault + ".", remedy.isEmpty() ? "" : remedy + ".");
    return new Problem(code, conditionType, severity, text.toString(), text);
  }
}
