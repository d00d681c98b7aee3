package dev.portico.cli.migrate.nginx;

import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The annotations of the old controller's Service, sorted by what a second Service may have. The
 * unknown ones are copied, since one of them may be what keeps the load balancer internal.
 *
 * @param identifying the keys that claim an address, a DNS name or a cloud load balancer
 */
record ServiceAnnotations(Map<String, String> copied, List<String> identifying) {
  /** Written by tools and controllers about that one object. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "(kubectl\\.kubernetes\\.io|.*helm\\.sh|.*argoproj\\.io|.*fluxcd\\.io|.*cattle\\.io|prometheus\\.io)/.*"
              + "|.*/ip-allocated-from-pool|cloud\\.google\\.com/neg(-status)?|kube-vip\\.io/vipHost"
              + "|service\\.kubernetes\\.io/(backend-service|firewall-rule|healthcheck|tcp-|udp-).*"
              + "|portico\\.dev/(?!address-pool$|addresses$|sharing-key$).*");

  private static final Pattern IDENTIFYING =
      Pattern.compile(
          "(?i)external-dns|loadbalancerips|shared-ip|sharing-key|eip|floating-ip|reserved-ip|dns-label"
              + "|[-/.](ids?|ips?|ipv[46]|addresse?s?|hostname|pip-prefix-id)(-ipv6)?$|(balancer[-/]|pip-|\\.cloud/)name(-ipv6)?$");

  /** An id that places the load balancer, and claims nothing. */
  private static final Pattern PLACING =
      Pattern.compile("(?i)subnet|network|vswitch|vpc|cert|acl|security|firewall|private-ip$");

  static ServiceAnnotations of(Service service) {
    Map<String, String> copied = new TreeMap<>(service.getMetadata().getAnnotations());
    copied.keySet().removeIf(BOOKKEEPING.asMatchPredicate());
    List<String> identifying =
        copied.keySet().stream()
            .filter(
                key ->
                    IDENTIFYING.matcher(key).find()
                        && !PLACING.matcher(key.substring(key.indexOf('/') + 1)).find())
            .toList();
    identifying.forEach(copied::remove);
    return new ServiceAnnotations(copied, identifying);
  }
}
