package dev.portico.api;

/** The problems of Ingresses and load balancers, and those of any request or pod. */
public enum Reason implements Cause {
  CLASS_MISSING("ClassMissing", Topic.ACCEPTED, true),
  CLASS_NOT_DEFAULT("ClassNotDefault", Topic.ACCEPTED, true),
  INVALID_CLASS("InvalidClass", Topic.ACCEPTED, true),
  OTHER_CONTROLLER("OtherController", Topic.ACCEPTED, true),
  NAMESPACE_NOT_ALLOWED("NamespaceNotAllowed", Topic.ACCEPTED, true),
  GROUP_NOT_ALLOWED("GroupNotAllowed", Topic.ACCEPTED, true),
  HOST_NOT_ALLOWED("HostNotAllowed", Topic.ACCEPTED, true),
  HOST_TAKEN("HostTaken", Topic.ACCEPTED, true),
  PATH_TAKEN("PathTaken", Topic.ACCEPTED, true),
  INVALID_HOST("InvalidHost", Topic.ACCEPTED, true),
  INVALID_PATH("InvalidPath", Topic.ACCEPTED, true),
  LIMIT_EXCEEDED("LimitExceeded", Topic.ACCEPTED, true),
  INVALID_SETTING("InvalidSetting", Topic.ACCEPTED, true),
  NO_ROUTES("NoRoutes", Topic.ACCEPTED, false),
  REQUEST_FORBIDDEN("RequestForbidden", Topic.ACCEPTED, true),
  REQUEST_INVALID("RequestInvalid", Topic.ACCEPTED, true),
  REQUEST_FAILING("RequestFailing", Topic.ACCEPTED, true),
  GROUP_CONFLICT("GroupConflict", Topic.ACCEPTED, true),
  CLOUD_NAME_NOT_ALLOWED("CloudNameNotAllowed", Topic.ACCEPTED, true),
  CLOUD_FAILURE("CloudFailure", Topic.ACCEPTED, true),
  CONFIG_CONNECTOR_MISSING("ConfigConnectorMissing", Topic.ACCEPTED, true),
  NO_ELIGIBLE_NODE("NoEligibleNode", Topic.BACKENDS, true),
  CERTIFICATE_PENDING("CertificatePending", Topic.CERTIFICATES, false),

  SERVICE_NOT_FOUND("ServiceNotFound", Topic.BACKENDS, true),
  PORT_NOT_FOUND("PortNotFound", Topic.BACKENDS, true),
  UNSUPPORTED_BACKEND("UnsupportedBackend", Topic.BACKENDS, true),
  EXTERNAL_NAME_NOT_ALLOWED("ExternalNameNotAllowed", Topic.BACKENDS, true),
  SERVICE_NEEDS_EDIT("ServiceNeedsEdit", Topic.BACKENDS, true),
  ENDPOINT_GROUPS_PENDING("EndpointGroupsPending", Topic.BACKENDS, true),

  SECRET_NOT_FOUND("SecretNotFound", Topic.CERTIFICATES, false),
  INVALID_CERTIFICATE("InvalidCertificate", Topic.CERTIFICATES, false),
  CERTIFICATE_EXPIRED("CertificateExpired", Topic.CERTIFICATES, false),
  CERTIFICATE_NAME_MISMATCH("CertificateNameMismatch", Topic.CERTIFICATES, false),
  CERTIFICATE_NOT_USED("CertificateNotUsed", Topic.CERTIFICATES, false),
  NO_USABLE_PROTOCOL("NoUsableProtocol", Topic.CERTIFICATES, true),

  PROTECTION_NOT_ENFORCED("ProtectionNotEnforced", Topic.SETTINGS, true),
  PROTECTION_WAIVED("ProtectionWaived", Topic.SETTINGS, false),
  INVALID_ANNOTATION("InvalidAnnotation", Topic.SETTINGS, true),
  INVALID_CONFIG("InvalidConfig", Topic.SETTINGS, true),
  BACKEND_CONFIG_NOT_FOUND("BackendConfigNotFound", Topic.SETTINGS, true),
  CONFIG_NOT_FOUND("ConfigNotFound", Topic.SETTINGS, false),
  INGRESS_NEEDS_EDIT("IngressNeedsEdit", Topic.SETTINGS, false),
  REDIRECT_PORT_MISMATCH("RedirectPortMismatch", Topic.SETTINGS, false),
  NO_EFFECT("NoEffect", Topic.SETTINGS, false),

  POD_REFUSED("PodRefused", Topic.WORKLOAD, true),
  POD_UNSCHEDULABLE("PodUnschedulable", Topic.WORKLOAD, true),
  POD_FAILING("PodFailing", Topic.WORKLOAD, true),
  CONFIGURATION_REJECTED("ConfigurationRejected", Topic.WORKLOAD, true);

  /** The condition that a problem turns false. */
  public enum Topic {
    ACCEPTED("Accepted"),
    BACKENDS("BackendsResolved"),
    CERTIFICATES("CertificatesValid"),
    SETTINGS("SettingsApplied"),
    WORKLOAD("PodsHealthy");

    private final String conditionType;

    Topic(String conditionType) {
      this.conditionType = conditionType;
    }

    public String conditionType() {
      return conditionType;
    }
  }

  private final String code;
  private final Topic topic;
  private final boolean error;

  Reason(String code, Topic topic, boolean error) {
    this.code = code;
    this.topic = topic;
    this.error = error;
  }

  @Override
  public String code() {
    return code;
  }

  @Override
  public String conditionType() {
    return topic.conditionType();
  }

  @Override
  public Problem.Severity severity() {
    return error ? Problem.Severity.ERROR : Problem.Severity.WARNING;
  }
}
