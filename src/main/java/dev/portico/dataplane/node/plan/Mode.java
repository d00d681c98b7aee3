package dev.portico.dataplane.node.plan;

import dev.portico.api.NodeAgentNames;
import io.fabric8.kubernetes.api.model.Service;

/** Which Services the agent serves. */
public enum Mode {
  /** Only those labelled for Portico, which kube-proxy ignores. */
  ALONGSIDE,
  /** Those, and all that kube-proxy would serve. */
  REPLACE;

  public boolean serves(Service service) {
    String proxy = service.getMetadata().getLabels().get(NodeAgentNames.PROXY_NAME_LABEL);
    return proxy == null ? this == REPLACE : proxy.equals(NodeAgentNames.PROXY_NAME);
  }
}
