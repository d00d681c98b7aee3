package dev.portico.packets;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class AgentOnLegacyChangesIT extends ChangingCases {
  AgentOnLegacyChangesIT() {
    super(ProxyUnderTest.AGENT_ON_LEGACY);
  }
}
