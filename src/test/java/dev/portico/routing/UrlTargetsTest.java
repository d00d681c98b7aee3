package dev.portico.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ServiceBackend;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UrlTargetsTest {
  private static final IpPort API_SERVER = at("192.0.2.10", 443);
  private static final Set<IpPort> FOUND =
      Set.of(
          API_SERVER,
          at("192.0.2.11", 443),
          at("192.0.2.11", 9090),
          at("192.0.2.11", 10250),
          at("192.0.2.11", 2379));

  @Test
  void onlyATenantsServiceMayHaveTheNumberOfTheStatusPort() {
    assertThat(allowed(service("shop")))
        .containsOnly(at("192.0.2.11", 443), at("192.0.2.11", 9090));
    assertThat(allowed(service("portico-system"))).containsOnly(at("192.0.2.11", 443));
    assertThat(
            allowed(
                new RouteTarget.External(
                    "a.test", 443, ServiceBackend.Protocol.HTTP, BackendProfile.NONE)))
        .containsOnly(at("192.0.2.11", 443));
  }

  private static Set<IpPort> allowed(RouteTarget target) {
    return UrlTargets.allowed(target, FOUND, Set.of(API_SERVER), "portico-system");
  }

  private static RouteTarget service(String namespace) {
    return new RouteTarget.Endpoints(
        new ObjectKey(namespace, "auth"), "", ServiceBackend.Protocol.HTTP);
  }

  private static IpPort at(String address, int port) {
    return new IpPort(IpAddress.parse(address).orElseThrow(), port);
  }
}
