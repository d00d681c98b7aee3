package dev.portico.packets;

class AgentOnNftIT extends ChangingCases {
  AgentOnNftIT() {
    super(ProxyUnderTest.AGENT_ON_NFT);
  }
}
