package dev.portico.api.configconnector;

import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;

/** The Config Connector kinds that Portico writes. Watches and paths need a class for each. */
public final class Compute {
  public static final String GROUP = "compute.cnrm.cloud.google.com";
  public static final String VERSION = "v1beta1";

  private Compute() {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeAddress")
  @Plural("computeaddresses")
  public static final class Address extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeHealthCheck")
  @Plural("computehealthchecks")
  public static final class HealthCheck extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeInstanceGroup")
  @Plural("computeinstancegroups")
  public static final class InstanceGroup extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeFirewall")
  @Plural("computefirewalls")
  public static final class Firewall extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeSSLCertificate")
  @Plural("computesslcertificates")
  public static final class SslCertificate extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeManagedSSLCertificate")
  @Plural("computemanagedsslcertificates")
  public static final class ManagedSslCertificate extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeBackendService")
  @Plural("computebackendservices")
  public static final class BackendService extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeURLMap")
  @Plural("computeurlmaps")
  public static final class UrlMap extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeTargetHTTPProxy")
  @Plural("computetargethttpproxies")
  public static final class TargetHttpProxy extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeTargetHTTPSProxy")
  @Plural("computetargethttpsproxies")
  public static final class TargetHttpsProxy extends ComputeObject {}

  @Group(GROUP)
  @Version(VERSION)
  @Kind("ComputeForwardingRule")
  @Plural("computeforwardingrules")
  public static final class ForwardingRule extends ComputeObject {}
}
