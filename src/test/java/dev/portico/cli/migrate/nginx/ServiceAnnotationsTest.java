package dev.portico.cli.migrate.nginx;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ServiceBuilder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServiceAnnotationsTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          service.beta.kubernetes.io/aws-load-balancer-scheme,           copied
          service.beta.kubernetes.io/aws-load-balancer-ip-address-type,  copied
          service.beta.kubernetes.io/azure-load-balancer-internal,       copied
          service.beta.kubernetes.io/do-loadbalancer-certificate-id,     copied
          loadbalancer.openstack.org/subnet-id,                          copied
          metallb.io/address-pool,                                       copied
          service.beta.kubernetes.io/aws-load-balancer-eip-allocations,  identifying
          service.beta.kubernetes.io/aws-load-balancer-name,             identifying
          service.beta.kubernetes.io/azure-load-balancer-ipv4,           identifying
          service.beta.kubernetes.io/azure-pip-name,                     identifying
          kubernetes.digitalocean.com/load-balancer-id,                  identifying
          load-balancer.hetzner.cloud/name,                              identifying
          networking.gke.io/load-balancer-ip-addresses,                  identifying
          metallb.universe.tf/loadBalancerIPs,                           identifying
          portico.dev/addresses,                                         identifying
          metallb.io/ip-allocated-from-pool,                             dropped
          argocd.argoproj.io/tracking-id,                                dropped
          """)
  void whatClaimsAnAddressIsNotCopied(String key, String fate) {
    ServiceAnnotations sorted =
        ServiceAnnotations.of(
            new ServiceBuilder()
                .withNewMetadata()
                .addToAnnotations(key, "x")
                .endMetadata()
                .build());
    assertThat(sorted.copied().containsKey(key)).isEqualTo(fate.equals("copied"));
    assertThat(sorted.identifying().contains(key)).isEqualTo(fate.equals("identifying"));
  }
}
