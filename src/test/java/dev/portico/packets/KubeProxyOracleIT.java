package dev.portico.packets;

import org.junit.jupiter.api.Tag;

/** Shows that the cases ask for what kube-proxy does, wherever they do not say otherwise. */
@Tag("slow")
class KubeProxyOracleIT extends ChangingCases {
  KubeProxyOracleIT() {
    super(ProxyUnderTest.KUBE_PROXY);
  }
}
