package dev.portico.operator.apiservice.diagnosis;

/** The reasons of Portico's conditions on an APIService. The codes are public. */
public enum ApiServiceReason {
  REACHABLE("Reachable", ConditionValue.TRUE, ""),
  SERVICE_NOT_FOUND(
      "ServiceNotFound",
      ConditionValue.FALSE,
      "Install the backend again, or delete this APIService."),
  PORT_NOT_FOUND(
      "PortNotFound",
      ConditionValue.FALSE,
      "Correct spec.service.port, or add the port to the Service."),
  NO_READY_ENDPOINTS(
      "NoReadyEndpoints",
      ConditionValue.FALSE,
      "Check that the backend's pods run, are ready, and match the Service's selector."),
  CONNECTION_REFUSED(
      "ConnectionRefused",
      ConditionValue.FALSE,
      "Check that the Service's targetPort is the port on which the backend listens."),
  TIMED_OUT(
      "TimedOut",
      ConditionValue.FALSE,
      "Check the backend's load, and that NetworkPolicies and firewalls let Portico reach it."),
  CONNECTION_FAILED(
      "ConnectionFailed", ConditionValue.FALSE, "Check the backend's log, and the network to it."),
  NAME_NOT_RESOLVED(
      "NameNotResolved", ConditionValue.FALSE, "Check the name, and the cluster's DNS."),
  HANDSHAKE_FAILED(
      "TLSHandshakeFailed",
      ConditionValue.FALSE,
      "Check that the port serves HTTPS, and accepts the monitor's client certificate if it has"
          + " one."),
  BAD_STATUS(
      "BadStatus",
      ConditionValue.FALSE,
      "Check the backend's log, and that it serves this group and version."),
  CLIENT_CERTIFICATE_REJECTED(
      "ClientCertificateRejected",
      ConditionValue.FALSE,
      "Check that the cluster's client CA signed the monitor's client certificate, and that the"
          + " backend may create SubjectAccessReviews."),
  BAD_DISCOVERY_DOCUMENT(
      "BadDiscoveryDocument",
      ConditionValue.FALSE,
      "Check that the Service leads to the server of this API."),
  SOME_ENDPOINTS_FAILING(
      "SomeEndpointsFailing",
      ConditionValue.FALSE,
      "Requests fail at random until these are fixed, or no longer ready."),
  UNREACHABLE_FROM_API_SERVER(
      "UnreachableFromAPIServer",
      ConditionValue.FALSE,
      "Check the network between them: firewalls, NetworkPolicies, proxy settings, and the control"
          + " plane's route to Services and pods."),
  API_SERVER_REJECTED(
      "APIServerRejected",
      ConditionValue.FALSE,
      "Check the API server's --proxy-client-cert-file and --requestheader flags, the backend's"
          + " log, and that it may read the ConfigMap extension-apiserver-authentication."),
  ADDRESS_NOT_PROBED(
      "AddressNotProbed",
      ConditionValue.UNKNOWN,
      "Such an address means another machine to Portico than to the API server."),
  LOOKUP_FAILED("LookupFailed", ConditionValue.UNKNOWN, "Check the operator's RBAC, and its log."),

  CERTIFICATE_VALID("CertificateValid", ConditionValue.TRUE, ""),
  INVALID_CA_BUNDLE(
      "InvalidCABundle", ConditionValue.FALSE, "Set it to the certificate of the backend's CA."),
  CERTIFICATE_EXPIRED(
      "CertificateExpired",
      ConditionValue.FALSE,
      "Renew it, and see that the backend loads the new one."),
  CERTIFICATE_NOT_YET_VALID(
      "CertificateNotYetValid", ConditionValue.FALSE, "Check the clock of whatever issued it."),
  WRONG_NAME(
      "WrongName", ConditionValue.FALSE, "Issue it with that name as a subject alternative name."),
  UNKNOWN_AUTHORITY(
      "UnknownAuthority",
      ConditionValue.FALSE,
      "Put the issuer's certificate into spec.caBundle, and have the backend send any"
          + " intermediates."),
  WRONG_USAGE(
      "WrongUsage", ConditionValue.FALSE, "Issue it with the extended key usage serverAuth."),
  CERTIFICATE_EXPIRING_SOON(
      "CertificateExpiringSoon", ConditionValue.TRUE, "Renew it before then."),
  VERIFICATION_SKIPPED("VerificationSkipped", ConditionValue.UNKNOWN, ""),
  NO_CERTIFICATE_SEEN("NoCertificateSeen", ConditionValue.UNKNOWN, "");

  private final String code;
  private final String status;
  private final String remedy;

  ApiServiceReason(String code, String status, String remedy) {
    this.code = code;
    this.status = status;
    this.remedy = remedy;
  }

  public String code() {
    return code;
  }

  public boolean isFault() {
    return status.equals(ConditionValue.FALSE);
  }

  /** The finding is a sentence without its full stop. */
  ConditionValue because(String finding) {
    return new ConditionValue(status, code, (finding + ". " + remedy).strip());
  }
}
