package dev.portico.packets;

class AgentOnLegacyIT extends SteadyCases {
  AgentOnLegacyIT() {
    super(Proxy.AGENT_ON_LEGACY);
  }
}
