package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudFrontEnd;
import dev.portico.problem.ObjectKey;
import dev.portico.tls.TlsKeyPair;

/** The names and specs of the objects behind each kind of certificate. */
record CertificateObjects(CloudScope scope) {
  static final int MAX_CHAIN = 5;

  ObjectNode reference(String name) {
    return JsonSpecs.external(scope.path("sslCertificates", name));
  }

  String trialName(String name) {
    return scope.name(CloudKind.HTTPS_PROXY, "trial-" + name, "trial " + name, "");
  }

  String managedName(GroupMember member, CloudFrontEnd.Managed managed) {
    String key = member.key().sibling(managed.name()).toString();
    return scope.name(CloudKind.MANAGED_CERTIFICATE, key, key, String.join(",", managed.domains()));
  }

  String nameFor(ObjectKey secret, TlsKeyPair keyPair) {
    return scope.name(
        CloudKind.CERTIFICATE, secret.toString(), secret.toString(), keyPair.chainPem());
  }

  static boolean hasTooLongChain(TlsKeyPair keyPair) {
    return keyPair.chainPem().lines().filter(line -> line.startsWith("-----BEGIN")).count()
        > MAX_CHAIN;
  }

  /** A proxy that serves nothing. The cloud refuses it if the pre-shared certificate is missing. */
  DesiredObject trialProxy(String certificate) {
    ObjectNode spec =
        scope.specWithLocation().set("urlMapRef", JsonSpecs.named(UrlMaps.name(scope)));
    spec.putArray("sslCertificates").add(reference(certificate));
    return DesiredObject.of(CloudKind.HTTPS_PROXY, trialName(certificate), spec);
  }

  DesiredObject managed(GroupMember member, CloudFrontEnd.Managed managed) {
    ObjectNode spec =
        JsonSpecs.with("projectRef", JsonSpecs.external(scope.settings().project()))
            .put("type", "MANAGED");
    spec.putObject("managed").set("domains", JsonSpecs.strings(managed.domains()));
    return DesiredObject.of(CloudKind.MANAGED_CERTIFICATE, managedName(member, managed), spec)
        .withAnnotation(StateAnnotations.SERVES, member.key().namespace());
  }

  /** Config Connector reads Secrets only in its own objects' namespace. */
  DesiredObject secretCopy(ObjectKey secret, TlsKeyPair keyPair) {
    ObjectNode data = JsonSpecs.object();
    keyPair.secretData().forEach(data::put);
    return DesiredObject.of(
        CloudKind.SECRET,
        scope.name(CloudKind.SECRET, secret.toString(), secret.toString(), keyPair.chainPem()),
        data);
  }

  DesiredObject selfManaged(ObjectKey secret, TlsKeyPair keyPair, String copyName) {
    ObjectNode spec = scope.specWithLocation();
    spec.set("certificate", JsonSpecs.fromSecret(copyName, TlsKeyPair.CERTIFICATE_KEY));
    spec.set("privateKey", JsonSpecs.fromSecret(copyName, TlsKeyPair.PRIVATE_KEY_KEY));
    return DesiredObject.of(CloudKind.CERTIFICATE, nameFor(secret, keyPair), spec)
        .withAnnotation(StateAnnotations.SERVES, secret.namespace());
  }
}
