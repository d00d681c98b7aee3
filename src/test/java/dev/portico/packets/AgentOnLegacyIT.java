package dev.portico.packets;

class AgentOnLegacyIT extends SteadyCases {
  AgentOnLegacyIT() {
    super(ProxyUnderTest.AGENT_ON_LEGACY);
  }
}
